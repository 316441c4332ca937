import { KARGO, type KubeObject } from "@slipway/resources";
import type { Scope } from "@slipway/runtime";

/** Nothing stamps the label at admission, so `spec.shard` is read first. */
export function shardOf({ metadata, spec }: KubeObject & { readonly spec?: object }): string | undefined {
  const own = spec !== undefined && "shard" in spec && typeof spec.shard === "string" ? spec.shard : "";
  return own || metadata.labels?.[KARGO.shard];
}

export function isInShard(object: KubeObject, scope: Pick<Scope, "handles">): boolean {
  const labels = { [KARGO.shard]: shardOf(object) ?? "" };
  return scope.handles({ ...object, metadata: { ...object.metadata, labels } });
}
