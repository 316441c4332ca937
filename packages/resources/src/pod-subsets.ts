// The pods that are watched and put on the bus, because something must react to them at once.
import { RUN_UID_LABEL } from "./argo/names.ts";
import { EndpointSlice, Service } from "./core.ts";
import { type Kind, subsetOf } from "./kind.ts";
import { APP_LABEL, TRAFFIC_LABEL } from "./shipper/names.ts";
import { Pod } from "./workloads.ts";

/** The pods of the apps that TrafficTargets can name. */
export const AppPod = subsetOf(Pod, "app", APP_LABEL);
/** The pods that have the label which pod-label routing moves. Those from before it was turned on may lack it. */
export const RoutedPod = subsetOf(Pod, "routed", TRAFFIC_LABEL);
/** The pods of metrics' Jobs. */
export const JobPod = subsetOf(Pod, "job", RUN_UID_LABEL);

/** What the gateway publishes of each cluster that a Cluster names. */
export const REMOTE_KINDS: readonly Kind[] = [AppPod, Service, EndpointSlice];
