import type { AnalysisRun, Job, Ref, StringMap } from "@slipway/resources";
import type { ProviderContext } from "../../provider-kit/provider.ts";

const UID_LABEL = "analysisrun.argoproj.io/uid";
const NAME_ANNOTATION = "analysisrun.argoproj.io/name";
const NAMESPACE_ANNOTATION = "analysisrun.argoproj.io/namespace";
const METRIC_ANNOTATION = "analysisrun.argoproj.io/metric-name";

/** On a run's Jobs and on their pods. */
export function jobLabels({ metadata }: AnalysisRun): StringMap {
  return { [UID_LABEL]: metadata.uid };
}

export function jobAnnotations({ metadata }: AnalysisRun, metricName: string): StringMap {
  return {
    [NAME_ANNOTATION]: metadata.name,
    [NAMESPACE_ANNOTATION]: metadata.namespace ?? "",
    [METRIC_ANNOTATION]: metricName,
  };
}

export function belongsTo(job: Job | undefined, { run, metricName }: ProviderContext): boolean {
  const { labels, annotations } = job?.metadata ?? {};
  return labels?.[UID_LABEL] === run.metadata.uid && annotations?.[METRIC_ANNOTATION] === metricName;
}

/** The run that a Job measures for, if it is a metric's Job at all. */
export function runOf({ metadata: { annotations } }: Job): Ref | undefined {
  const name = annotations?.[NAME_ANNOTATION];
  return name === undefined ? undefined : { name, namespace: annotations?.[NAMESPACE_ANNOTATION] };
}
