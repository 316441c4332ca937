import type { ClusterView } from "@slipway/cluster";
import type { EventRecorder } from "@slipway/kube";
import type { Scope } from "@slipway/runtime";
import type { Links } from "./remote-clusters.ts";

export interface TargetsContext {
  /** The cluster that holds the TrafficTargets. */
  readonly home: ClusterView;
  readonly links: Links;
  readonly scope: Scope;
  readonly events: Pick<EventRecorder, "record">;
}
