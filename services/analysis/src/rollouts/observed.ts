import type { Rejection, Write } from "@slipway/cluster/writes";
import type { Event } from "@slipway/kube";
import type {
  AnalysisRun,
  Deployment,
  Experiment,
  ManagedRoute,
  Pod,
  PodTemplate,
  ReplicaSet,
  Rollout,
  Service,
  Weights,
} from "@slipway/resources";
import type { Templates } from "../templates/index.ts";

export type Workload = Deployment | ReplicaSet | PodTemplate;

/** Everything that one pass over a Rollout knows. */
export interface Observed {
  readonly rollout: Rollout;
  /** The target of `workloadRef`. */
  readonly workload?: Workload | undefined;
  /** The Rollout's own, and those without an owner that it is to adopt. */
  readonly replicaSets: readonly ReplicaSet[];
  readonly pods: readonly Pod[];
  /** Running pods of an earlier revision that belong to none of those sets. Sought only when the stable set is missing. */
  readonly strayPods: readonly Pod[];
  readonly runs: readonly AnalysisRun[];
  readonly experiments: readonly Experiment[];
  /** Those that the Rollout names and that exist. */
  readonly services: readonly Service[];
  readonly templates: Templates;
  /** False while the bus is down or behind. The observations are live then, but nothing may advance. */
  readonly fresh: boolean;
  /** Creations that the API server has refused in this pass. */
  readonly refusals: readonly Rejection[];
  /** Why the traffic service has refused a route in this pass. Only Services are asked for after that. */
  readonly routerFault?: string | undefined;
  /** The answer to the plan's `route`, once it has been asked. */
  readonly route?: RouteReport | RouteFailure;
}

export interface WantedService {
  readonly name: string;
  /** Absent leaves the selector as it is. */
  readonly hash?: string | undefined;
  readonly verifyEndpoints?: boolean;
}

export interface WantedRoute {
  readonly services: readonly WantedService[];
  /** Only with `trafficRouting`. */
  readonly weights?: Weights;
  readonly managedRoutes?: readonly ManagedRoute[];
}

export interface RouteFailure {
  readonly failed: true;
  /** Set when the fault is in the Rollout's manifests, and not an outage. It starts with the field. */
  readonly fault?: string | undefined;
}

export function hasFailed(route: Observed["route"]): route is RouteFailure {
  return route !== undefined && "failed" in route;
}

export interface RouteReport {
  readonly services: readonly {
    readonly name: string;
    readonly hash: string;
    readonly endpointsVerified: boolean;
  }[];
  /** Whether the routers have put the weights into effect. Absent when they cannot tell. */
  readonly verified?: boolean | undefined;
}

export interface Effect {
  readonly action: Write | { readonly verb: "evict"; readonly pod: Pod };
  /** Events to record on the Rollout once the action has succeeded. */
  readonly notices?: readonly Event[];
  /** The action only reports, so a busy replica may put it off until then. */
  readonly mayWaitUntil?: number;
}

export interface Plan {
  /** Ask the traffic service for this, then plan again with its answer. Such a plan has no effects. */
  readonly route?: WantedRoute;
  /** In order. */
  readonly effects: readonly Effect[];
  /** The plan starts, passes or cancels a gate, so it must come from objects that were just read live. */
  readonly needsConfirmation?: boolean;
  /** Decisions worth a line in the log, if the plan does anything. */
  readonly remarks?: readonly string[];
  readonly wakeAt?: number | undefined;
}

/** The pass cannot go on, for a reason that the Rollout's owner must hear. */
export class PlanError extends Error {
  override readonly name = "PlanError";
}

export function normal(reason: string, message: string): Event {
  return { type: "Normal", reason, message };
}

export function warning(reason: string, message: string): Event {
  return { type: "Warning", reason, message };
}

export function earliest(...times: readonly (number | undefined)[]): number | undefined {
  const known = times.filter((time) => time !== undefined);
  return known.length === 0 ? undefined : Math.min(...known);
}
