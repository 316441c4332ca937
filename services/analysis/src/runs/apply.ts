import { messageOf } from "@slipway/async";
import { isRefusedForGood } from "@slipway/kube";
import { AnalysisRun, namespaceOf } from "@slipway/resources";
import type { Outcome, Pass } from "@slipway/runtime";
import { Measurer } from "./measurer.ts";
import type { Observed, RunPorts } from "./observe.ts";
import type { Effect } from "./plan.ts";
import { isDryRun } from "./results.ts";

export async function apply(
  effect: Effect,
  observed: Observed,
  { key, signal, log }: Pass,
  ports: RunPorts,
): Promise<Outcome<Observed, string> | void> {
  const { cluster, background, allowance } = ports;
  const { run, reports } = observed;
  const measurer = new Measurer(observed, ports);

  switch (effect.kind) {
    case "stopMeasurements":
      return { reply: { stopped: true, reports: [...reports, ...(await measurer.track("stop", signal))] } };
    case "storeStatus":
      // A provider's call that was cancelled has left an Error, which must not be stored.
      signal.throwIfAborted();
      try {
        const write = (): Promise<unknown> =>
          cluster.patch(AnalysisRun, run, { status: effect.change }, { signal });
        await (effect.isPaced ? allowance.largeWrite(namespaceOf(run), write, signal) : write());
      } catch (error) {
        if (isRefusedForGood(error)) return { rejection: messageOf(error) };
        throw error;
      }
      for (const { reason, message } of effect.events ?? []) log.info({ reason }, message);
      return;
    case "releaseReports":
      for (const { metricName, ordinal, response } of reports)
        log.debug({ metricName, ordinal, ...response }, "measured");
      return background.release(key, reports);
    case "prune":
      // Whatever is missed is deleted by the next pruning, or with the run.
      return measurer.prune(effect.metric, effect.status, signal).catch((error: unknown) => {
        log.warn({ metricName: effect.metric.name, cause: messageOf(error) }, "cannot prune");
      });
    case "measure": {
      const tasks = effect.metrics.map((metric) => ({
        metricName: metric.name,
        isDryRun: isDryRun(effect.status, metric),
        measure: (taskSignal: AbortSignal) => measurer.measure(metric, effect.status, taskSignal),
      }));
      return background.start(run, tasks, signal);
    }
    case "warn":
      return;
    case "delete":
      await cluster.delete(AnalysisRun, run, { signal });
      return log.info("deleted the run: its time to live has passed");
  }
}
