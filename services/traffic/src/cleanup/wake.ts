import type { ClusterView, Index } from "@slipway/cluster";
import { isDeleting, keyOf, type KubeObject, Rollout } from "@slipway/resources";
import type { CleanupRule } from "@slipway/routers";
import type { Wake } from "@slipway/runtime";
import { managersOf } from "./managers.ts";

/** Wakes the objects that a Rollout has changed and no longer uses, or that it may have handed over. */
export function watch(cluster: ClusterView, rules: readonly CleanupRule[], wake: Wake): void {
  for (const rule of rules) {
    const index: Index<KubeObject> = (object) => managersOf(object, rule).map(keyOf);
    cluster.onChange(Rollout, ({ before, after, object: { metadata } }) => {
      if (before === undefined || (after !== undefined && stageOf(before) === stageOf(after))) return;
      for (const object of cluster.peek(rule.kind, { where: { index, values: [keyOf(metadata)] } })) {
        const isUsed = after !== undefined && !isDeleting(after) && rule.isUsedBy(after, object);
        if (!isUsed || rule.handOver !== undefined) wake(keyOf(object.metadata));
      }
    });
  }
}

/** What the clean-up rules read of a Rollout. A deletion changes the generation too. */
function stageOf({ metadata, status }: Rollout): string {
  return JSON.stringify([metadata.generation, metadata.labels, status?.stableRS, status?.currentPodHash]);
}
