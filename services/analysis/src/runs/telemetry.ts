import { AnalysisRun, type Metric, PHASES } from "@slipway/resources";
import { byPhase, type Labels, ObjectSeries, type TelemetryContext } from "../service/telemetry.ts";
import { providerNamesOf } from "../templates/metric.ts";
import { metricsOf } from "../templates/resolve.ts";
import { isDryRun, resultOf } from "./results.ts";

export function runTelemetry(context: TelemetryContext): ObjectSeries<AnalysisRun> {
  const series = new ObjectSeries(context, AnalysisRun, "analysis_run");
  series.gauge("info", "1 for each run, labelled with its phase.", ["phase"], ({ status }) => [
    { labels: { phase: status?.phase ?? "" }, value: 1 },
  ]);
  series.gauge("phase", "1 for the phase that a run is in, 0 for the others.", ["phase"], ({ status }) =>
    byPhase(PHASES, status?.phase || "Pending"),
  );
  series.gauge("metric_type", "1 for each metric, labelled with its provider.", ["metric", "type"], (run) =>
    metricsOf(run).map((metric) => ({ labels: labelsOf(metric), value: 1 })),
  );
  series.gauge(
    "metric_phase",
    "1 for the phase that a metric is in, 0 for the others.",
    ["metric", "type", "dry_run", "phase"],
    (run) =>
      metricsOf(run).flatMap((metric) =>
        byPhase(PHASES, resultOf(run.status, metric)?.phase || "Pending", {
          ...labelsOf(metric),
          dry_run: String(isDryRun(run.status, metric)),
        }),
      ),
  );
  return series;
}

function labelsOf(metric: Metric): Labels {
  const [provider = "unknown"] = providerNamesOf(metric);
  return { metric: metric.name, type: provider.charAt(0).toUpperCase() + provider.slice(1) };
}
