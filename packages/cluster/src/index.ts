export { ClusterView, type Viewer } from "./cluster-view.ts";
export { Fleet } from "./fleet.ts";
export { LiveReader } from "./live-reader.ts";
export { OUTAGE_TIMERS } from "./outage-timers.ts";
export {
  byController,
  controlledBy,
  type Index,
  orphansIn,
  type Query,
  type Reader,
  satisfies,
} from "./query.ts";
export { evenIfSetAside, SetAsideError, SetAsideObjects } from "./set-aside.ts";
export type { Change } from "./store.ts";
