// Background analysis and an Experiment's runs are stopped when their time is up, and then only what they measured counts.
import type { AnalysisRun, MetricResult } from "@slipway/resources";
import { isDryRun, resultOf } from "./results.ts";

/** The results of the metrics, dry-run ones aside, with no successful measurement. Undefined for one not yet measured. */
export function unprovenMetrics({
  spec,
  status,
}: Pick<AnalysisRun, "spec" | "status">): (MetricResult | undefined)[] {
  return spec.metrics
    .filter((metric) => !isDryRun(status, metric))
    .map((metric) => resultOf(status, metric))
    .filter((result) => !result?.successful);
}
