import { RunServiceService } from "@slipway/api/analysis-runs";
import { FairQueue } from "@slipway/async";
import type { Notifier } from "@slipway/notify";
import { Stage } from "@slipway/resources";
import type { Reconciler } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { apply } from "./apply.ts";
import { observe, STAGE_INPUTS } from "./observe.ts";
import type { EffectError, Observed } from "./observed.ts";
import { type Effect, plan } from "./plan.ts";
import { watch } from "./wake.ts";

export function stageReconciler(
  context: StagesContext,
  notifier: Notifier,
): Reconciler<Observed, Effect, EffectError> {
  const { cluster, analysis, workers, settings } = context;
  const ports = {
    cluster,
    freightWrites: new FairQueue({ perTenant: 1 }),
    notifier,
    workers,
    sharedNamespace: settings.sharedNamespace,
    runs: analysis.client(RunServiceService),
  };
  return {
    kind: Stage,
    dependsOn: STAGE_INPUTS,
    whileStale: "hold",
    concurrency: 16,
    watch: (wake) => watch(context, wake),
    observe: (pass) => observe(pass, context),
    plan,
    apply: (effect, observed, { signal }) => apply(effect, observed, ports, signal),
    subjectOf: ({ stage }) => stage,
  };
}
