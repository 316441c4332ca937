import { Secret } from "../core.ts";
import type { Kind } from "../kind.ts";
import type { CustomObject } from "../schema.ts";
import type { ClusterSpec, ClusterStatus, TrafficTargetSpec, TrafficTargetStatus } from "./schemas.ts";

export type TrafficTarget = CustomObject<TrafficTargetSpec, TrafficTargetStatus>;
export type Cluster = CustomObject<ClusterSpec, ClusterStatus>;

const shipper = { group: "shipper.booking.com", version: "v1alpha1" };

export const TrafficTarget: Kind<TrafficTarget> = {
  ...shipper,
  kind: "TrafficTarget",
  plural: "traffictargets",
  namespaced: true,
};
export const Cluster: Kind<Cluster> = { ...shipper, kind: "Cluster", plural: "clusters", namespaced: false };

/**
 * The Secrets of one namespace, cut down to which version of each exists. The namespace is part of the collection's
 * path, so listing and watching "all" of this kind needs no right outside it.
 */
export function secretVersionsIn(namespace: string): Kind {
  return {
    ...Secret,
    plural: `namespaces/${namespace}/${Secret.plural}`,
    namespaced: false,
    slim: ({ apiVersion, kind, metadata: { name, uid, resourceVersion, creationTimestamp } }) => ({
      apiVersion,
      kind,
      metadata: { namespace, name, uid, resourceVersion, creationTimestamp },
    }),
  };
}
