import { type CompletedPhase, isCompleted } from "./phase.ts";

/** The message of a run that ended on `spec.terminate`. It remains even if that field is removed afterwards. */
export const RUN_TERMINATED = "Run Terminated";

/** An AnalysisRun or an Experiment. */
interface Stoppable {
  readonly spec: { readonly terminate?: boolean | undefined };
  readonly status?:
    { readonly phase?: string | undefined; readonly message?: string | undefined } | undefined;
}

export interface RunResult {
  readonly phase: CompletedPhase;
  readonly message?: string | undefined;
}

/**
 * A run's result for the gate that waits for it, or undefined until it ends. A terminated run can be Successful
 * without having taken all its measurements, so its success counts as Inconclusive.
 */
export function resultOfRun(run: Stoppable | undefined): RunResult | undefined {
  const { phase, message } = run?.status ?? {};
  if (!isCompleted(phase)) return undefined;
  if (phase === "Successful" && (run?.spec.terminate || message === RUN_TERMINATED))
    return { phase: "Inconclusive", message: "it was terminated before it had finished" };
  return { phase, message };
}
