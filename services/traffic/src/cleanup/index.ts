// Undoes a Rollout's changes to an object when the Rollout is deleted, or stops using the object.
import { type Kind, Rollout } from "@slipway/resources";
import { type CleanupRule, ROUTERS } from "@slipway/routers";
import type { Reconciler } from "@slipway/runtime";
import type { Manager } from "@slipway/service";
import { selectorCleanup } from "../route/selectors.ts";
import { apply } from "./apply.ts";
import { observe, type Observed } from "./observe.ts";
import { plan, type Release } from "./plan.ts";
import { watch } from "./wake.ts";

const RULES: readonly CleanupRule[] = [selectorCleanup, ...ROUTERS.flatMap(({ cleanup = [] }) => cleanup)];

/** One reconciler for each kind that has a clean-up rule. */
export function cleanupReconcilers({ cluster, scope }: Manager): Reconciler<Observed, Release>[] {
  const kinds = [...new Set(RULES.map(({ kind }) => kind))];
  return kinds.map((kind) => ({
    kind,
    dependsOn: [kind, Rollout],
    whileStale: "hold",
    concurrency: 4,
    watch: (wake) => watch(cluster, rulesFor(kind), wake),
    observe: (pass) => observe(kind, rulesFor(kind), scope, pass),
    plan,
    apply: (effect, _observed, pass) => apply(effect, cluster, pass),
    // The write's resourceVersion precondition covers the object itself.
    confirmationOf: () => ({ objects: [], kinds: [Rollout] }),
  }));
}

function rulesFor(kind: Kind): CleanupRule[] {
  return RULES.filter((rule) => rule.kind === kind);
}
