import type { Event } from "@slipway/kube";
import {
  type AnalysisRunStatus,
  type CompletedPhase,
  isCompleted,
  type MetricResult,
} from "@slipway/resources";

/** The Events that tell of a change of status. */
export function noticesOf(before: AnalysisRunStatus | undefined, after: AnalysisRunStatus): Event[] {
  const told = new Set(
    before?.metricResults?.filter(({ phase }) => isCompleted(phase)).map(({ name }) => name),
  );
  const notices = (after.metricResults ?? []).filter(({ name }) => !told.has(name)).flatMap(metricNotices);
  return isCompleted(after.phase) && !isCompleted(before?.phase)
    ? [...notices, completion("AnalysisRun", "Analysis", after.phase)]
    : notices;
}

function metricNotices({ name, phase }: MetricResult): Event[] {
  return isCompleted(phase) ? [completion("Metric", `Metric '${name}'`, phase)] : [];
}

function completion(reasonPrefix: string, subject: string, phase: CompletedPhase): Event {
  return {
    type: phase === "Failed" || phase === "Error" ? "Warning" : "Normal",
    reason: `${reasonPrefix}${phase}`,
    message: `${subject} Completed. Result: ${phase}`,
  };
}
