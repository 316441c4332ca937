// What the pod-labels router shares with TrafficTargets, which move the same label.
export { Endpoints, serviceKeyOf, slicesOf } from "./endpoints.ts";
export { byName, isEnabled, isIdle } from "./relabel.ts";
export { rolloutStemOf, stemsOf } from "./rollout-name.ts";
