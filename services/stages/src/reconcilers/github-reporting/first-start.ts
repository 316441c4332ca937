import type { ClusterView } from "@slipway/cluster";
import { isAlreadyExists } from "@slipway/kube";
import { ConfigMap } from "@slipway/resources";

const MARKER = "slipway-github-reporting";
const data = {
  purpose: "What happened to an Application before this object was created is not reported to GitHub.",
};

/**
 * When reporting first ran in this cluster. The time is stored in the cluster, because nothing else tells an
 * Application made while the service was down from one that is older than reporting.
 */
export interface FirstStart {
  /** Undefined until it is loaded. */
  readonly time: number | undefined;
  /** Stores the present time, if none is stored. */
  load(): Promise<number>;
}

export function firstStartIn(namespace: string, cluster: ClusterView): FirstStart {
  let time: number | undefined;
  return {
    get time() {
      return time;
    },
    load: async () => (time ??= await markerTime(namespace, cluster)),
  };
}

async function markerTime(namespace: string, cluster: ClusterView): Promise<number> {
  const ref = { namespace, name: MARKER };
  try {
    const marker =
      (await cluster.get(ConfigMap, ref)) ?? (await cluster.create(ConfigMap, { metadata: ref, data }));
    return Date.parse(marker.metadata.creationTimestamp);
  } catch (error) {
    if (isAlreadyExists(error)) return markerTime(namespace, cluster);
    throw error;
  }
}
