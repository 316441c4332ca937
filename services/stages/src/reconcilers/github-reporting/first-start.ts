import type { ClusterView } from "@slipway/cluster";
import { isAlreadyExists } from "@slipway/kube";
import { ConfigMap } from "@slipway/resources";

const MARKER = "slipway-github-reporting";
const data = {
  purpose: "What happened to an Application before this object was created is not reported to GitHub.",
};

/**
 * When reporting first ran in this cluster, which is now if it never has. The time is kept in the cluster, since
 * nothing else tells an Application made while the service was down from one that was there before it.
 */
export async function firstStartIn(namespace: string, cluster: ClusterView): Promise<number> {
  const ref = { namespace, name: MARKER };
  try {
    const marker =
      (await cluster.get(ConfigMap, ref)) ?? (await cluster.create(ConfigMap, { metadata: ref, data }));
    return Date.parse(marker.metadata.creationTimestamp);
  } catch (error) {
    if (isAlreadyExists(error)) return firstStartIn(namespace, cluster);
    throw error;
  }
}
