import type { Rejection, Write } from "@slipway/cluster/writes";
import type { Event } from "@slipway/kube";
import type {
  AlbStatus,
  AnalysisRun,
  Deployment,
  Experiment,
  ManagedRoute,
  Pod,
  PodSpec,
  PodTemplate,
  ReplicaSet,
  Rollout,
  Service,
  Weights,
} from "@slipway/resources";
import type { PodSelector, ServicePair } from "@slipway/routers";
import type * as runtime from "@slipway/runtime";
import type { Templates } from "../templates/index.ts";
import type { ReportedError } from "./errors.ts";
import type { PatternVerdict } from "./validation/patterns.ts";

export type Workload = Deployment | ReplicaSet | PodTemplate;

/** The inputs of one plan. */
export interface Observed {
  readonly rollout: Rollout;
  /** The target of `workloadRef`. */
  readonly workload?: Workload | undefined;
  /** The ReplicaSets that the Rollout controls, and the orphans that it will adopt. */
  readonly replicaSets: readonly ReplicaSet[];
  /** All the pods of those sets. Undefined unless they have been read, which `pods.ts` asks for where it matters. */
  readonly pods?: readonly Pod[] | undefined;
  /**
   * Running pods of an earlier revision that belong to none of those sets. They are read along with `pods`, and only
   * if the stable set is missing.
   */
  readonly strayPods: readonly Pod[];
  readonly runs: readonly AnalysisRun[];
  /** Those of the runs whose stored status may lack a result. */
  readonly runsBehind?: readonly AnalysisRun[];
  readonly experiments: readonly Experiment[];
  /** The Services that the Rollout names, if they exist. */
  readonly services: readonly Service[];
  readonly templates: Templates;
  /** Whether the patterns of header and mirror routes compile, once that is known. */
  readonly patterns?: PatternVerdict | undefined;
  /** Names an input that is set aside: the Rollout, a template, or a gate that is still to be judged. */
  readonly setAside?: string | undefined;
  /** False while the bus is down or behind, or the patterns are being compiled. Nothing may advance then. */
  readonly fresh: boolean;
  /** This replica has used up its rate limit for status writes that only report progress. */
  readonly deferProgressWrites?: boolean;
  /** The creates that the API server has rejected in this pass. */
  readonly rejections: readonly Rejection[];
  readonly evictionRejections?: readonly EvictionRejection[];
  /** Set once the traffic service has rejected a route in this pass. Later routes then set only Service selectors. */
  readonly routeRejection?: RouteRejection | undefined;
  /** The reply to the `route` effect that was planned from this same observation. */
  readonly route?: RouteReport | RouteError | undefined;
  readonly contest?: Contest | undefined;
  /** The pod spec in the canonical form that Argo CD needs, if it is not stored that way. */
  readonly respelt?: PodSpec | undefined;
}

/** Something else keeps overwriting the route. */
export interface Contest {
  readonly message: string;
  /** When the next repair is allowed, or the contest is over. */
  readonly recheckAt: number;
}

/** The traffic service found an error in the Rollout's manifests. */
interface RouteRejection {
  readonly reason: "route";
  /** It starts with the field. */
  readonly message: string;
  readonly error: ReportedError;
}

/** The API server would not evict a pod, because of these PodDisruptionBudgets. */
export interface EvictionRejection {
  readonly reason: "eviction";
  readonly pod: Pod;
  readonly budgets: readonly string[];
}

export type PassRejection = Rejection | RouteRejection | EvictionRejection;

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
  /** Only if `weights` names another pair of Services. */
  readonly pingPong?: ServicePair | undefined;
  readonly managedRoutes?: readonly ManagedRoute[];
}

interface RouteError {
  /** Undefined if the route is only waiting for its next repair. */
  readonly error: ReportedError | undefined;
}

export function hasFailed(route: Observed["route"]): route is RouteError {
  return route !== undefined && "error" in route;
}

export interface RouteReport {
  readonly services: readonly {
    readonly name: string;
    readonly hash: string;
    readonly endpointsVerified: boolean;
  }[];
  /** Whether the routers have put the weights into effect. Absent when they cannot tell. */
  readonly verified?: boolean | undefined;
  /** When a wait for a load balancer may be over. */
  readonly recheckAfterMs?: number;
  /** One for each Ingress of an ALB. Empty if the traffic service does not ask AWS. */
  readonly albs?: readonly AlbStatus[];
  readonly selectors?: readonly PodSelector[];
}

export interface Effect extends runtime.Effect {
  readonly action:
    | Write
    | { readonly verb: "evict"; readonly pod: Pod }
    | { readonly verb: "readPods"; readonly mayLag: boolean }
    | { readonly verb: "respell"; readonly spec: PodSpec }
    | { readonly verb: "route"; readonly wanted: WantedRoute };
  /** Decisions to log before the action. */
  readonly logs?: readonly string[];
  /** The action only reports progress, so a busy replica may defer it until this time. */
  readonly mayWaitUntil?: number;
  /** The action patches the Rollout's status, and the pass then plans again without reading its other inputs again. */
  readonly plansOn?: boolean;
}

/** A plan is `irreversible` when it starts, passes, cancels or deletes a gate, or gives the new revision more traffic. */
export type Plan = runtime.Plan<Effect>;

/** The traffic service checks the Rollout's version itself, so the call does not count as a write. */
export function routeTo(wanted: WantedRoute): Effect {
  return { action: { verb: "route", wanted }, writes: false };
}

/** Attaches log lines to the first effect, so that a pass which does nothing logs nothing. */
export function withLogs([first, ...rest]: readonly Effect[], logs: readonly string[]): Effect[] {
  return first === undefined ? [] : [{ ...first, logs }, ...rest];
}

/** An error in the Rollout's spec that is found only while planning. It is reported as InvalidSpec. */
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
