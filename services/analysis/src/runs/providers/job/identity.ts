import { createHash } from "node:crypto";
import {
  type AnalysisRun,
  type Job,
  type JobSpec,
  type Ref,
  RUN_UID_LABEL,
  type StringMap,
} from "@slipway/resources";
import { dashed, isObjectName, MAX_LABEL_LENGTH } from "@slipway/resources/generated-names";
import type { ProviderContext } from "../../provider-kit/provider.ts";

const NAME_ANNOTATION = "analysisrun.argoproj.io/name";
const NAMESPACE_ANNOTATION = "analysisrun.argoproj.io/namespace";
const METRIC_ANNOTATION = "analysisrun.argoproj.io/metric-name";

/** The names to try, in order. Two metrics' names can be cut alike, and the second must not adopt the first one's Job. */
export function jobNames(
  uid: string,
  metricName: string,
  ordinal: number,
  { completionMode, completions }: Pick<JobSpec, "completionMode" | "completions">,
): string[] {
  // A Job's name goes into a label of its pods. With an index after it, it is also the hostname of an Indexed Job's.
  const [separator, index] = completionMode === "Indexed" ? ["-", `-${completions ?? 1}`] : [".", ""];
  const room = MAX_LABEL_LENGTH - `${uid}..${ordinal}${index}`.length;
  const cut = (text: string): string => text.slice(0, room).replace(/[.-]+$/, "");
  const digest = cut(createHash("sha256").update(metricName).digest("hex"));
  const readable = separator === "." && isObjectName(cut(metricName)) ? metricName : dashed(metricName);
  return [cut(readable) || "metric", digest].map((stem) => [uid, stem, ordinal].join(separator));
}

/** On a run's Jobs and on their pods. */
export function jobLabels({ metadata }: AnalysisRun): StringMap {
  return { [RUN_UID_LABEL]: metadata.uid };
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
  return labels?.[RUN_UID_LABEL] === run.metadata.uid && annotations?.[METRIC_ANNOTATION] === metricName;
}

/** The run that a Job measures for, if it is a metric's Job at all. */
export function runOf({ metadata: { annotations } }: Job): Ref | undefined {
  const name = annotations?.[NAME_ANNOTATION];
  return name === undefined ? undefined : { name, namespace: annotations?.[NAMESPACE_ANNOTATION] };
}
