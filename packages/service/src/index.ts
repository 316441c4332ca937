export type { Logger } from "pino";
export { authorizationOf, FORWARDED_TOKEN } from "./caller-token.ts";
export {
  addressOf,
  callerSettings,
  hostSettings,
  readSettings,
  scopeSettings,
  type Settings,
  switchedOn,
} from "./config.ts";
export { type Manager, createManager, runReadOnly, runManager } from "./manager.ts";
export type { Call, GrpcServer, Handlers } from "./grpc/server.ts";
export { dial, type Peer } from "./grpc/dial.ts";
export type { Labels } from "./metrics.ts";
export { type Host, runService } from "./host.ts";
export { SharedViews, turnToSend, type Watched } from "./grpc/watch.ts";
