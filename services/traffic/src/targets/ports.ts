import type { ClusterView } from "@slipway/cluster";
import type { EventRecorder } from "@slipway/kube";
import type { Scope } from "@slipway/runtime";
import type { RemoteClusters } from "./remote-clusters.ts";

export interface TargetsPorts {
  /** The cluster that holds the TrafficTargets. */
  readonly home: ClusterView;
  readonly remotes: RemoteClusters;
  readonly scope: Scope;
  readonly events: Pick<EventRecorder, "record">;
}
