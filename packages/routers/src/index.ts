export type {
  Aws,
  ListenerRule,
  LoadBalancer,
  LoadBalancerQuery,
  Pacing,
  Reading,
  Target,
  TargetGroup,
} from "./alb/aws.ts";
export { forward as albForwardAction, USE_ANNOTATION } from "./alb/actions.ts";
export { planSwitch, type SwitchPlan } from "./alb/switch.ts";
export { GATEWAY_API_PLUGIN } from "./gateway-api/settings.ts";
export { type BackendRef, type GatewayRoute, GRPCRoute, HTTPRoute } from "./gateway-api/kinds.ts";
export { serviceAt, siblingHost } from "./istio/hosts.ts";
export { DestinationRule, type IstioHttpRoute, VirtualService } from "./istio/kinds.ts";
export { usesIstioSubsets } from "./istio/settings.ts";
export { findRouter, ROUTER_KINDS, ROUTER_SCHEMAS, routersFor } from "./lookup.ts";
export { routersIn } from "./named-routers.ts";
export { hasBothPairs, pingPongPair, splitFor } from "./ping-pong.ts";
export { POD_LABELS_PLUGIN } from "./pod-labels/settings.ts";
export { ROUTERS } from "./registry.ts";
export {
  type Change,
  type CleanupRule,
  type Destination,
  type Manager,
  type PodSelector,
  type Pending,
  type Progress,
  progressOf,
  type Router,
  RouterConfigError,
  type RouterFeature,
  type RouterPlan,
  type ServicePair,
  type Split,
  StaleCacheError,
} from "./router.ts";
export { managerOf } from "./shared/revisions.ts";
