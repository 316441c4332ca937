import { AnalysisRun, byAge, type Metric, namespaceOf, PHASES } from "@slipway/resources";
import type { Labels } from "@slipway/service";
import { byPhase, ObjectSeries, type TelemetryContext } from "../service/telemetry.ts";
import { providerNamesOf } from "../templates/metric.ts";
import { metricsOf } from "../templates/resolve.ts";
import { shortened } from "./fit.ts";
import { isDryRun, resultOf } from "./results.ts";

/** A metric has seven series, and a scrape formats them all on the main thread. */
const MAX_METRICS_OF_NAMESPACE = 2000;
const MAX_LABEL_LENGTH = 253;

export function runTelemetry(context: TelemetryContext): ObjectSeries<AnalysisRun> {
  const series = new ObjectSeries(context, AnalysisRun, "analysis_run");
  series.gauge("info", "1 for each run, labelled with its phase.", ({ status }) => [
    { labels: { phase: status?.phase ?? "" }, value: 1 },
  ]);
  series.gauge("phase", "1 for the phase that a run is in, 0 for the others.", ({ status }) =>
    byPhase(PHASES, status?.phase || "Pending"),
  );
  series.gauge(
    "metric_type",
    "1 for each metric, labelled with its provider.",
    (run) => metricsOf(run).map((metric) => ({ labels: labelsOf(metric), value: 1 })),
    newestThatFit,
  );
  series.gauge(
    "metric_phase",
    "1 for the phase that a metric is in, 0 for the others.",
    (run) =>
      metricsOf(run).flatMap((metric) =>
        byPhase(PHASES, resultOf(run.status, metric)?.phase || "Pending", {
          ...labelsOf(metric),
          dry_run: String(isDryRun(run.status, metric)),
        }),
      ),
    newestThatFit,
  );
  return series;
}

function newestThatFit(runs: readonly AnalysisRun[]): AnalysisRun[] {
  const counts = new Map<string, number>();
  return runs
    .toSorted((a, b) => byAge(b, a))
    .filter((run) => {
      const count = (counts.get(namespaceOf(run)) ?? 0) + run.spec.metrics.length;
      counts.set(namespaceOf(run), count);
      return count <= MAX_METRICS_OF_NAMESPACE;
    });
}

function labelsOf(metric: Metric): Labels {
  const [provider = "unknown"] = providerNamesOf(metric);
  return {
    metric: shortened(metric.name, MAX_LABEL_LENGTH),
    type: shortened(provider.charAt(0).toUpperCase() + provider.slice(1), MAX_LABEL_LENGTH),
  };
}
