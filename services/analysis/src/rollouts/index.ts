import { Rollout } from "@slipway/resources";
import type { Controller } from "@slipway/runtime";
import type { AnalysisContext } from "../service/context.ts";
import { dropSeries } from "../service/telemetry.ts";
import { ROLLOUT_INPUTS, RolloutReconciler } from "./reconcile.ts";
import type { Router } from "./router.ts";
import type { Setbacks } from "./setbacks.ts";
import { rolloutTelemetry } from "./telemetry.ts";
import { watchRolloutInputs } from "./wake.ts";

export function rolloutController(context: AnalysisContext, router: Router, setbacks: Setbacks): Controller {
  const { measure, events } = rolloutTelemetry(context, context.events);
  const reconciler = new RolloutReconciler({ ...context, events }, router, setbacks);
  return {
    kind: Rollout,
    dependsOn: ROLLOUT_INPUTS,
    worksWithoutBus: true,
    concurrency: 16,
    isSettled: ({ metadata, status = {} }: Rollout) =>
      status.phase === "Healthy" && status.observedGeneration === String(metadata.generation),
    forget(key) {
      reconciler.forget(key);
      dropSeries(measure, key);
    },
    watch(wake) {
      watchRolloutInputs(context.cluster, wake);
      context.bus.onHint("route", wake);
    },
    reconcile: (key, pass) => measure(key, () => reconciler.reconcile(key, pass)),
  };
}
