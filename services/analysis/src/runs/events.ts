import type { Event } from "@slipway/kube";
import {
  type AnalysisRunStatus,
  type CompletedPhase,
  isCompleted,
  type MetricResult,
} from "@slipway/resources";

/** The Events for a change of status. */
export function eventsOf(before: AnalysisRunStatus | undefined, after: AnalysisRunStatus): Event[] {
  const completed = new Set(
    before?.metricResults?.filter(({ phase }) => isCompleted(phase)).map(({ name }) => name),
  );
  const events = (after.metricResults ?? []).filter(({ name }) => !completed.has(name)).flatMap(metricEvents);
  return isCompleted(after.phase) && !isCompleted(before?.phase)
    ? [...events, completion("AnalysisRun", "Analysis", after.phase)]
    : events;
}

function metricEvents({ name, phase }: MetricResult): Event[] {
  return isCompleted(phase) ? [completion("Metric", `Metric '${name}'`, phase)] : [];
}

function completion(reasonPrefix: string, subject: string, phase: CompletedPhase): Event {
  return {
    type: phase === "Failed" || phase === "Error" ? "Warning" : "Normal",
    reason: `${reasonPrefix}${phase}`,
    message: `${subject} Completed. Result: ${phase}`,
  };
}
