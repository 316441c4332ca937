import type { Event } from "@slipway/kube";
import {
  type AnalysisRun,
  byAge,
  keyOf,
  type Metric,
  type MetricResult,
  type Rollout,
} from "@slipway/resources";
import { resolveMetrics } from "../../templates/resolve.ts";

const BAD_PHASES: readonly (string | undefined)[] = ["Failed", "Error", "Inconclusive"];
const MAX_VALUE_LENGTH = 200;

export function blamesAnalysis({ reason }: Event): boolean {
  return reason === "RolloutAborted" || BAD_PHASES.some((phase) => reason === `AnalysisRun${phase}`);
}

/** What the Event says, with the measurements behind it and the images that it is about. */
export function messageFor(rollout: Rollout, event: Event, runs: readonly AnalysisRun[]): string {
  const subject = `Rollout ${keyOf(rollout.metadata)}`;
  const { message } = event;
  const run = runs.toSorted(byAge).findLast((each) => isCitedBy(event, each));
  const images = (rollout.spec.template?.spec?.containers ?? []).flatMap(({ image }) => image ?? []);
  return [
    message.startsWith("Rollout ") ? message.replace("Rollout", subject) : `${subject}: ${message}`,
    ...(run ? findingsOf(run) : []),
    ...(images.length > 0 ? [`Images: ${images.join(", ")}`] : []),
  ].join("\n");
}

/** A run's own Event quotes its name, and an abort quotes its message. */
function isCitedBy({ reason, message }: Event, { metadata, status }: AnalysisRun): boolean {
  if (reason !== "RolloutAborted") return message.includes(`'${metadata.name}'`);
  return BAD_PHASES.includes(status?.phase) && !!status?.message && message.includes(status.message);
}

function findingsOf({ spec, status }: AnalysisRun): string[] {
  const resolution = resolveMetrics(spec);
  const metrics = "metrics" in resolution ? resolution.metrics : spec.metrics;
  return (status?.metricResults ?? [])
    .filter(({ phase, dryRun }) => BAD_PHASES.includes(phase) && !dryRun)
    .map((result) =>
      findingOf(
        result,
        metrics.find(({ name }) => name === result.name),
      ),
    );
}

function findingOf({ name, phase, measurements = [] }: MetricResult, metric: Metric | undefined): string {
  const { value, message } =
    measurements.findLast((each) => each.phase === phase) ?? measurements.at(-1) ?? {};
  if (!value || phase === "Error") return `Metric ${name}: ${message ? brief(message) : phase}`;
  const { successCondition, failureCondition } = metric ?? {};
  const limits = [
    ...(successCondition ? [`passes when ${brief(successCondition)}`] : []),
    ...(failureCondition ? [`fails when ${brief(failureCondition)}`] : []),
  ];
  return `Metric ${name} measured ${brief(value)}${limits.length > 0 ? `; it ${limits.join(", and ")}` : ""}`;
}

function brief(text: string): string {
  const line = text.trim().replace(/\s+/g, " ");
  return line.length > MAX_VALUE_LENGTH ? `${line.slice(0, MAX_VALUE_LENGTH)}…` : line;
}
