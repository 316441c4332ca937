import type { ClusterView } from "@slipway/cluster";
import { write } from "@slipway/cluster/writes";
import type { Pass } from "@slipway/runtime";
import type { Release } from "./plan.ts";

export async function apply(release: Release, cluster: ClusterView, { signal, log }: Pass): Promise<void> {
  await write(release.write, cluster, signal);
  log.info({ rollout: release.rollout }, `released the ${release.write.kind.kind}`);
}
