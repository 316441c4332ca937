import { type CompletedPhase, isCompleted, type MetricResult, PHASES } from "@slipway/resources";
import { type Limits, NO_FAILURE_LIMIT } from "../templates/metric.ts";
import { inFlight } from "./results.ts";

interface Assessment {
  readonly phase: CompletedPhase | "Running";
  /** Why the metric did not succeed. */
  readonly reason?: string;
}

/** A metric's phase, from its counters. Staying within its limits is not enough: one measurement must have succeeded. */
export function assess(result: MetricResult, limits: Limits, stoppedEarly: boolean): Assessment {
  const { count = 0, failed = 0, inconclusive = 0, consecutiveError = 0, consecutiveSuccess = 0 } = result;
  const { failureLimit, inconclusiveLimit, consecutiveErrorLimit, consecutiveSuccessLimit: streak } = limits;

  if (inFlight(result) !== undefined) return { phase: "Running" };
  if (consecutiveError > consecutiveErrorLimit)
    return {
      phase: "Error",
      reason: `consecutiveErrors (${consecutiveError}) > consecutiveErrorLimit (${consecutiveErrorLimit})`,
    };
  if (inconclusive > inconclusiveLimit)
    return {
      phase: "Inconclusive",
      reason: `inconclusive (${inconclusive}) > inconclusiveLimit (${inconclusiveLimit})`,
    };
  if (failureLimit !== NO_FAILURE_LIMIT && failed > failureLimit)
    return { phase: "Failed", reason: `failed (${failed}) > failureLimit (${failureLimit})` };
  if (streak > 0 && consecutiveSuccess >= streak) return { phase: "Successful" };
  if (streak > 0 && count >= limits.count)
    return {
      phase: failureLimit === NO_FAILURE_LIMIT ? "Failed" : "Inconclusive",
      reason: `consecutiveSuccess (${consecutiveSuccess}) < consecutiveSuccessLimit (${streak}) after count (${count}) was reached`,
    };
  if (!stoppedEarly && count < limits.count) return { phase: "Running" };
  if (result.successful) return { phase: "Successful" };
  return {
    phase: "Inconclusive",
    reason:
      count < limits.count
        ? "being stopped before any measurement was successful"
        : `no successful measurement after count (${count}) was reached`,
  };
}

/** The result with its phase and message brought up to date. A completed one never changes. */
export function concluded(result: MetricResult, limits: Limits, stoppedEarly: boolean): MetricResult {
  if (isCompleted(result.phase)) return result;
  const { phase, reason } = assess(result, limits, stoppedEarly);
  if (phase === result.phase) return result;
  const message =
    result.dryRun && reason !== undefined
      ? `Metric assessed ${phase} due to ${reason}`
      : result.measurements?.at(-1)?.message;
  return { ...result, phase, message };
}

/** The worst phase among the completed results that count towards the run's own. */
export function worstPhase(results: readonly MetricResult[]): CompletedPhase {
  return results
    .flatMap(({ phase, dryRun }) => (isCompleted(phase) && !dryRun ? [phase] : []))
    .reduce((worst, phase) => (PHASES.indexOf(phase) > PHASES.indexOf(worst) ? phase : worst), "Successful");
}
