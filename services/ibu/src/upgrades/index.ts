import { CACHED_KINDS } from "@slipway/install/kinds";
import { IBU_NAME, ImageBasedUpgrade, keyOf, refOf } from "@slipway/resources";
import type { Reconciler } from "@slipway/runtime";
import type { Manager } from "@slipway/service";
import { apply } from "./apply.ts";
import { observe, type Observed } from "./observe.ts";
import { plan, type UpgradeEffect } from "./plan.ts";
import type { UpgradePorts } from "./ports.ts";
import { wakesOnUpgrade, watchOwnObjects } from "./wake.ts";

export function upgradeReconciler(
  { cluster, scope, ownership, log }: Pick<Manager, "cluster" | "scope" | "ownership" | "log">,
  ports: UpgradePorts,
  namespace: string,
): Reconciler<Observed, UpgradeEffect> {
  return {
    kind: ImageBasedUpgrade,
    singleton: IBU_NAME,
    dependsOn: CACHED_KINDS.ibu,
    // After a reboot, NATS may be the last thing on the node to start.
    whileStale: "live",
    concurrency: 1,
    wakesOn: wakesOnUpgrade,
    watch(wake) {
      // There is one node, so a second replica must wait for the first to end.
      ownership.keep(() => [IBU_NAME]);
      cluster.onChange(ImageBasedUpgrade, ({ object, after }) => {
        if (after === undefined) ports.store.noteDeletion(object);
      });
      ports.facts.onChange(() => wake(keyOf({ name: IBU_NAME })));
      watchOwnObjects(cluster, namespace, wake);
    },
    // lifecycle-agent ignores labels, so no label makes it safe to run beside it.
    observe: async (pass) => (scope.handlesUnlabelled ? observe(pass, ports) : undefined),
    plan,
    apply: (effect, _observed, pass) => apply(effect, pass, ports),
    afterPass({ observed, error }) {
      if (observed === undefined || error !== undefined) return;
      log.info({ requeueMs: observed.step === "finished" ? observed.requeueMs : undefined }, "pass finished");
    },
    forget(key) {
      if (refOf(key).name === IBU_NAME) ports.store.forget();
    },
  };
}
