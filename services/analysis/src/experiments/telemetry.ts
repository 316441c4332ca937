import { Experiment, PHASES } from "@slipway/resources";
import { byPhase, ObjectSeries, type TelemetryContext } from "../service/telemetry.ts";

export function experimentTelemetry(context: TelemetryContext): ObjectSeries<Experiment> {
  const series = new ObjectSeries(context, Experiment, "experiment");
  series.gauge("info", "1 for each Experiment, labelled with its phase.", (experiment) => [
    { labels: { phase: phaseOf(experiment) }, value: 1 },
  ]);
  series.gauge("phase", "1 for the phase that an Experiment is in, 0 for the others.", (experiment) =>
    byPhase(PHASES, phaseOf(experiment)),
  );
  return series;
}

function phaseOf({ status }: Experiment): string {
  return status?.phase || "Pending";
}
