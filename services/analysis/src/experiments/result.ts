import {
  type AnalysisRun,
  type CompletedPhase,
  type ExperimentSpec,
  type ExperimentStatus,
  isCompleted,
  RUN_TERMINATED,
} from "@slipway/resources";
import { unprovenMetrics } from "../runs/evidence.ts";
import type { Observed } from "./model.ts";
import { endTime, evidenceDeadline } from "./timing.ts";

interface ExperimentResult {
  readonly phase: CompletedPhase;
  readonly message?: string | undefined;
}

const WORST_FIRST = ["Failed", "Error", "Inconclusive"] as const;

/** How an Experiment ends, given the status of its templates and runs. Undefined while it goes on. */
export function experimentResult(
  status: ExperimentStatus,
  observed: Observed,
  now: number,
): ExperimentResult | undefined {
  const { experiment, fresh, awaitsStore } = observed;
  const { spec } = experiment;
  const failure = worstFailure(status);
  if (failure !== undefined) return failure;
  const unfinished = unfinishedRuns(status, observed);
  // A run that somebody has terminated is about to end as Inconclusive.
  if (!spec.terminate && (!fresh || awaitsStore || unfinished.some((run) => run.spec.terminate)))
    return undefined;
  if (spec.analyses?.some(({ requiredForCompletion }) => requiredForCompletion))
    return resultOfRequiredRuns(spec, status);

  // Reaching the duration is not enough: the pods must be available, and every run needs a successful measurement.
  const unproven = status.analysisRuns?.find(
    ({ analysisRun, phase }) =>
      phase !== "Successful" &&
      !unfinished.some((run) => run.metadata.name === analysisRun && hasEvidence(run)),
  );
  if (spec.terminate) {
    // An Experiment without a duration ends only by being terminated, so that can be its normal end.
    const isComplete = !spec.duration && status.phase === "Running" && unproven === undefined && !awaitsStore;
    return { phase: "Successful", message: isComplete ? undefined : RUN_TERMINATED };
  }
  if (now < (endTime(spec, status.availableAt) ?? Infinity) || status.phase !== "Running") return undefined;
  if (unproven === undefined) return { phase: "Successful" };
  return now < (evidenceDeadline(spec, status.availableAt) ?? Infinity)
    ? undefined
    : {
        phase: "Inconclusive",
        message: `The analysis '${unproven.name}' had no successful measurement of every metric in time`,
      };
}

function unfinishedRuns({ analysisRuns = [] }: ExperimentStatus, { runs }: Observed): AnalysisRun[] {
  return runs.filter(({ metadata }) =>
    analysisRuns.some(({ analysisRun, phase }) => analysisRun === metadata.name && !isCompleted(phase)),
  );
}

function hasEvidence(run: AnalysisRun): boolean {
  return run.status?.phase === "Running" && !run.spec.terminate && unprovenMetrics(run).length === 0;
}

function worstFailure({
  templateStatuses = [],
  analysisRuns = [],
}: ExperimentStatus): ExperimentResult | undefined {
  const parts = [
    ...templateStatuses.map(({ status, message }) => ({ phase: status, message })),
    ...analysisRuns,
  ];
  for (const phase of WORST_FIRST) {
    const part = parts.find((candidate) => candidate.phase === phase);
    if (part !== undefined) return { phase, message: part.message };
  }
  return undefined;
}

function resultOfRequiredRuns(
  { analyses = [], terminate }: ExperimentSpec,
  { analysisRuns = [] }: ExperimentStatus,
): ExperimentResult | undefined {
  const required = analysisRuns.filter(({ name }) =>
    analyses.some((analysis) => analysis.name === name && analysis.requiredForCompletion),
  );
  if (required.every(({ phase }) => phase === "Successful"))
    return { phase: "Successful", message: "Required AnalysisRuns completed" };
  const skipped = terminate ? required.find(({ phase }) => phase === "") : undefined;
  return (
    skipped && {
      phase: "Inconclusive",
      message: `Terminated before the required analysis '${skipped.name}' started`,
    }
  );
}
