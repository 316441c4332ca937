import type { ClusterView } from "@slipway/cluster";
import { keyOf, Rollout } from "@slipway/resources";
import type { CleanupRule } from "@slipway/routers";
import type { Wake } from "@slipway/runtime";

/** Wakes the objects that a Rollout has stopped naming. */
export function watch(cluster: ClusterView, rules: readonly CleanupRule[], wake: Wake): void {
  cluster.onChange(Rollout, ({ before, after }) => {
    if (before === undefined) return;
    for (const rule of rules) {
      const kept = after ? rule.namedBy(after) : [];
      for (const name of rule.namedBy(before))
        if (!kept.includes(name)) wake(keyOf({ namespace: before.metadata.namespace, name }));
    }
  });
}
