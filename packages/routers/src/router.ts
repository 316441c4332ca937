import type { Reader } from "@slipway/cluster";
import type { Write } from "@slipway/cluster/writes";
import type { Event } from "@slipway/kube";
import type {
  CanaryStrategy,
  Kind,
  KubeObject,
  ManagedRoute,
  OwnerReference,
  Rollout,
  Step,
  StringMap,
  TrafficRouting,
} from "@slipway/resources";
import type { z } from "zod";
import type { Alb, Pacing } from "./alb/aws.ts";

export interface Destination {
  /** Empty if the router uses subsets or pod labels instead of Services. */
  readonly serviceName: string;
  readonly podTemplateHash: string;
  readonly weight: number;
}

export interface ServicePair {
  readonly stable: string;
  readonly canary: string;
}

/** The whole wanted state. The weights add up to `maxWeight`, and it is safe to apply them in any order. */
export interface Split {
  readonly namespace: string;
  /** The Rollout, as the owner of whatever a router creates. */
  readonly owner: OwnerReference;
  readonly routing: TrafficRouting;
  readonly replicas: number;
  readonly maxWeight: number;
  /** The stable set loses its pods as it loses its weight. */
  readonly dynamicStableScale?: boolean;
  readonly stable: Destination;
  readonly canary: Destination;
  readonly additional: readonly Destination[];
  /** The ping-pong Services in their present roles, if `stable` and `canary` name another pair. */
  readonly pingPong?: ServicePair | undefined;
  /** Highest precedence first. A name in `routing.managedRoutes` that is not here is to be removed. */
  readonly managedRoutes: readonly ManagedRoute[];
}

export interface Change {
  readonly write: Write;
  /** An Event to record on the Rollout once the write has succeeded. */
  readonly event?: Event;
  /** The router put it off in an earlier call, so it is not a repair. */
  readonly wasHeld?: boolean;
}

export interface RouterPlan {
  /** In order. Empty when nothing differs. */
  readonly changes: readonly Change[];
  /** Whether what is stored has taken effect. Absent when the router cannot tell. Read only if there are no changes. */
  readonly verified?: boolean | undefined;
  /** While `verified` is false: the object that has not taken effect yet, for `slipway why`. */
  readonly pending?: Pending | undefined;
  /** When to plan again, for a wait whose end changes no object. */
  readonly recheckAt?: number | undefined;
  /** Services that may still get requests by an earlier route, and so keep the revision that they select. */
  readonly draining?: readonly string[];
  /** One for each Ingress, if AWS is asked about load balancers. */
  readonly albs?: readonly Alb[] | undefined;
  /** What else a pod must match to get requests, besides the Services that the Rollout names. */
  readonly selectors?: readonly PodSelector[];
}

export interface PodSelector {
  /** Where it is written, as in `Service "web"`. */
  readonly source: string;
  readonly labels: StringMap;
  /** False if only the canary's requests pass through it. */
  readonly isStable: boolean;
}

export interface Pending {
  readonly object: KubeObject;
  /** The rest of a sentence that starts with the object's kind and name. */
  readonly message: string;
}

/** False if any result is false. Undefined if every result is undefined. */
export function allVerified(results: readonly (boolean | undefined)[]): boolean | undefined {
  return results.every((result) => result === undefined) ? undefined : !results.includes(false);
}

export type Progress = Pick<RouterPlan, "verified" | "pending" | "recheckAt" | "albs">;

/** How far several plans have got together. */
export function progressOf(plans: readonly Progress[]): Progress {
  const times = plans.flatMap(({ recheckAt }) => recheckAt ?? []);
  return {
    verified: allVerified(plans.map(({ verified }) => verified)),
    pending: plans.find(({ pending }) => pending)?.pending,
    recheckAt: times.length === 0 ? undefined : Math.min(...times),
    albs: plans.flatMap(({ albs = [] }) => albs),
  };
}

/** An object that a router reads. Without a name, any of its kind in the namespace. */
export interface Target {
  readonly kind: Kind;
  readonly namespace: string;
  readonly name?: string;
}

/** A Rollout that has changed an object. */
export interface Manager {
  readonly namespace: string;
  readonly name: string;
  /** Undefined once it is deleted. */
  readonly rollout?: Rollout | undefined;
}

/** How to undo a Rollout's changes to an object, once the Rollout is deleted or stops using it. */
export interface CleanupRule<T extends KubeObject = KubeObject> {
  readonly kind: Kind<T>;
  /** The Rollouts that have changed this object, each as `name`, or as `namespace/name`. */
  managersOf(object: T): string[];
  isUsedBy(rollout: Rollout, object: T): boolean;
  /** Undefined if nothing is left to undo. */
  release(object: T, manager: Manager): Write | undefined;
  /** For a Rollout that another controller now handles: removes what only Slipway reads, once that is safe. */
  handOver?(object: T, rollout: string): Write | undefined;
}

export type RouterFeature =
  "setHeaderRoute" | "setMirrorRoute" | "experiment weights" | "pingPong" | "maxTrafficWeight";

export const WRITE_VERBS = ["create", "patch", "delete"] as const;

/** A kind that a router reads, and the verbs with which it writes it. */
export interface RouterKind {
  readonly kind: Kind;
  readonly writes: readonly (typeof WRITE_VERBS)[number][];
}

export interface ValidationError {
  /** The path from the root of the Rollout. */
  readonly field: string;
  /** Absent when the field is missing. */
  readonly value?: unknown;
  readonly detail: string;
}

/** One way of dividing requests. It keeps no state, and leaves alone every field, rule and backend that is not its own. */
export interface Router {
  /** Its key under `trafficRouting`. A name with a slash is a key under `trafficRouting.plugins`. */
  readonly name: string;
  /** Its settings in the Rollout's CRD. A plugin has none there, and parses its settings itself. */
  readonly schema?: z.ZodType;
  /** A Rollout that uses any other feature is invalid. */
  readonly features: readonly RouterFeature[];
  /** The gateway watches these, and `traffic` caches them and gets RBAC for them. Services and Pods need no entry. */
  readonly kinds: readonly RouterKind[];
  /** Of a Rollout's two pairs of Services, it uses the ping-pong one. */
  readonly prefersPingPong?: boolean;
  /** It fails every request while the stable Service has no endpoints, whatever the weights. */
  readonly needsStablePod?: boolean;
  readonly cleanup?: readonly CleanupRule[];

  /** True if these settings select pods directly, so that the Rollout needs no stable and canary Services. */
  selectsPods?(routing: TrafficRouting): boolean;
  /** Checks that need only the Rollout. An error becomes its InvalidSpec condition, and `slipway lint` shows it. */
  validate?(rollout: Rollout, canary: CanaryStrategy): Iterable<ValidationError>;
  /** The same, for the step at `path`. */
  validateStep?(path: string, step: Step): Iterable<ValidationError>;

  /** A change to one of these wakes the Rollout, which repairs drift. It must not throw on bad settings. */
  targets(routing: TrafficRouting, rollout: { readonly namespace: string; readonly name: string }): Target[];
  /**
   * Reads, and decides in a pure function. Throws `RouterConfigError` if the manifests cannot carry the split.
   * `slipway lint` calls it too, on objects that may come from files.
   */
  plan(split: Split, reader: Reader, pacing?: Pacing): Promise<RouterPlan>;
}

export const CANARY_FIELD = "spec.strategy.canary";
export const ROUTING_FIELD = `${CANARY_FIELD}.trafficRouting`;

/** An error in the user's manifests. It becomes the Rollout's InvalidSpec condition, and nothing is written. */
export class RouterConfigError extends Error {
  override readonly name = "RouterConfigError";
  /** The path from the root of the Rollout. */
  readonly field: string;
  readonly value: unknown;
  readonly detail: string;

  /** `field` is the path of the wrong setting, under `trafficRouting`. */
  constructor(field: string, value: unknown, detail: string) {
    super(`${ROUTING_FIELD}.${field}: Invalid value: ${JSON.stringify(value ?? "")}: ${detail}`);
    this.field = `${ROUTING_FIELD}.${field}`;
    this.value = value;
    this.detail = detail;
  }
}

/** The cache lacks an object that is known to exist. The call is retried. */
export class StaleCacheError extends Error {
  override readonly name = "StaleCacheError";
}
