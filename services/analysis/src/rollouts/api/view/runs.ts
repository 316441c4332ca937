import type * as api from "@slipway/api/analysis";
import {
  type AnalysisRun,
  byAge,
  type Experiment,
  isControlledBy,
  type KubeObject,
  type Measurement,
  type Metric,
  RUN_TYPE_LABEL,
} from "@slipway/resources";
import { isDryRun, resultOf } from "../../../runs/results.ts";
import { metricsOf } from "../../../templates/resolve.ts";

const MAX_MEASUREMENTS = 10;
/** A web metric's value can be a whole response, and a Rollout has to fit in one gRPC message. */
const MAX_TEXT_LENGTH = 1024;

export function runViews(runs: readonly AnalysisRun[]): api.AnalysisRun[] {
  return newestFirst(runs).map((run) => ({
    ...headingOf(run),
    type: run.metadata.labels?.[RUN_TYPE_LABEL] ?? "",
    metrics: metricsOf(run).map((metric) => metricView(metric, run)),
  }));
}

export function experimentViews(
  experiments: readonly Experiment[],
  runs: readonly AnalysisRun[],
): api.Experiment[] {
  return newestFirst(experiments).map((experiment) => experimentView(experiment, runs));
}

export function experimentView(experiment: Experiment, runs: readonly AnalysisRun[]): api.Experiment {
  return {
    ...headingOf(experiment),
    analysisRuns: runViews(runs.filter((run) => isControlledBy(run, experiment))),
  };
}

function headingOf({ metadata, status }: AnalysisRun | Experiment): Omit<api.Experiment, "analysisRuns"> {
  return {
    name: metadata.name,
    phase: status?.phase || "Pending",
    message: clipped(status?.message),
    createdAt: new Date(metadata.creationTimestamp),
  };
}

function metricView(metric: Metric, { status }: AnalysisRun): api.Metric {
  const result = resultOf(status, metric);
  return {
    name: metric.name,
    phase: result?.phase || "Pending",
    dryRun: isDryRun(status, metric),
    successCondition: metric.successCondition ?? "",
    failureCondition: metric.failureCondition ?? "",
    measurements: (result?.measurements ?? []).slice(-MAX_MEASUREMENTS).map(measurementView),
  };
}

function measurementView({ phase, value, message, startedAt, finishedAt }: Measurement): api.Measurement {
  return {
    phase,
    value: clipped(value),
    message: clipped(message),
    startedAt: startedAt ? new Date(startedAt) : undefined,
    finishedAt: finishedAt ? new Date(finishedAt) : undefined,
  };
}

function clipped(text = ""): string {
  return text.length > MAX_TEXT_LENGTH ? `${text.slice(0, MAX_TEXT_LENGTH)}…` : text;
}

function newestFirst<T extends KubeObject>(objects: readonly T[]): T[] {
  return objects.toSorted((a, b) => byAge(b, a));
}
