export { ClusterView } from "./cluster-view.ts";
export { Fleet } from "./fleet.ts";
export { STALE_AFTER_MS } from "./freshness.ts";
export {
  byController,
  controlledBy,
  type Index,
  LiveReader,
  orphansIn,
  type Query,
  type Reader,
} from "./query.ts";
export type { Change } from "./store.ts";
