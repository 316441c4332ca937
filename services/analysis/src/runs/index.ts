import { AnalysisRun, controllerOf, Job, keyOf, Pod } from "@slipway/resources";
import type { Controller } from "@slipway/runtime";
import type { AnalysisContext } from "../service/context.ts";
import { shareOf } from "../service/shard.ts";
import { dropSeries } from "../service/telemetry.ts";
import { Background } from "./background.ts";
import { runOf } from "./providers/job/identity.ts";
import { reconcileRun } from "./apply.ts";
import { runTelemetry } from "./telemetry.ts";

export function runController(context: AnalysisContext): Controller {
  const { cluster, scope, events, secretNamespace } = context;
  const background = new Background();
  const ports = { cluster, scope, events, secretNamespace, background, env: process.env };
  const measure = runTelemetry(context);

  return {
    kind: AnalysisRun,
    dependsOn: [AnalysisRun, Job, Pod],
    // A failing canary must be found out even while the bus is down.
    worksWithoutBus: true,
    concurrency: 16,
    shareOf,
    forget: (key) => dropSeries(measure, key),

    watch(wake) {
      function wakeRunOf(job: Job | undefined): void {
        const ref = job && runOf(job);
        if (ref) wake(keyOf(ref));
      }

      background.onReport(wake);
      cluster.onChange(Job, ({ object }) => wakeRunOf(object));
      cluster.onChange(Pod, ({ object: pod }) => {
        const owner = controllerOf(pod);
        if (owner?.kind === Job.kind)
          wakeRunOf(cluster.peekAt(Job, { namespace: pod.metadata.namespace, name: owner.name }));
      });
    },

    reconcile: (key, pass) => measure(key, () => reconcileRun(key, pass, ports)),
  };
}
