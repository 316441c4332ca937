export { ClusterView } from "./cluster-view.ts";
export { Fleet } from "./fleet.ts";
export { OUTAGE_TIMERS } from "./outage-timers.ts";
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
