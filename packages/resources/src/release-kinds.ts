// The kinds that `slipway why` and the timeline cover.
import { AnalysisRun, Experiment, Rollout } from "./argo/kinds.ts";
import { Application } from "./argo-cd/application.ts";
import { Freight, Promotion, Stage, Warehouse } from "./kargo/kinds.ts";
import type { Kind } from "./kind.ts";
import { ImageBasedUpgrade } from "./lca/kinds.ts";
import { TrafficTarget } from "./shipper/kinds.ts";

/** A Rollout as the traffic service sees it. */
export const ROUTE = "Route";

export const RELEASE_KINDS: readonly Kind[] = [
  Warehouse,
  Freight,
  Stage,
  Promotion,
  Application,
  Rollout,
  Experiment,
  AnalysisRun,
  TrafficTarget,
  ImageBasedUpgrade,
];
