export type { Logger } from "pino";
export { authorizationOf, FORWARDED_TOKEN } from "./caller-token.ts";
export {
  addressOf,
  argoCdSettings,
  callerSettings,
  clusterSettings,
  hostSettings,
  readSettings,
  scopeSettings,
  type Settings,
  switchedOn,
} from "./config.ts";
export { type Manager, createManager, runReadOnly, runManager } from "./manager.ts";
export { FORWARDED_USER, type Right } from "./grpc/authority.ts";
export type { Call, GrpcServer, Handlers } from "./grpc/server.ts";
export { dial, type Peer } from "./grpc/dial.ts";
export { type Host, runService } from "./host.ts";
export { failedPrecondition, invalidArgument } from "./grpc/refusals.ts";
export { explained, refreshable, required, timelineKinds, watchable } from "./grpc/requests.ts";
export { watchView } from "./grpc/watch.ts";
export { setFreeze } from "./grpc/freeze.ts";
export {
  because,
  beside,
  type Explainer,
  explainer,
  explainService,
  type Explanation,
  heldByStaleBus,
  leftToAnother,
  remedy,
} from "./grpc/explain.ts";
