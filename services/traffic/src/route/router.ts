import type { Reader } from "@slipway/cluster";
import type { Write } from "@slipway/cluster/writes";
import type { Event } from "@slipway/kube";
import type { Kind, KubeObject, ManagedRoute, OwnerReference, TrafficRouting } from "@slipway/resources";

export interface Destination {
  /** Empty where a router goes by subsets or pod labels. */
  readonly serviceName: string;
  readonly podTemplateHash: string;
  readonly weight: number;
}

/** The whole wanted state. The weights add up to `maxWeight`, and it is safe to apply them in any order. */
export interface Split {
  readonly namespace: string;
  /** The Rollout, as the owner of whatever a router creates. */
  readonly owner: OwnerReference;
  readonly routing: TrafficRouting;
  readonly replicas: number;
  readonly maxWeight: number;
  readonly stable: Destination;
  readonly canary: Destination;
  readonly additional: readonly Destination[];
  /** Highest precedence first. A name in `routing.managedRoutes` that is not here is to be removed. */
  readonly managedRoutes: readonly ManagedRoute[];
}

export interface Change {
  readonly write: Write;
  /** An Event to record on the Rollout once the write has succeeded. */
  readonly notice?: Event;
}

export interface RouterPlan {
  /** In order. Empty when nothing differs. */
  readonly changes: readonly Change[];
  /** Whether what is stored has taken effect. Absent when the router cannot tell. Read only if there are no changes. */
  readonly verified?: boolean | undefined;
  /** While `verified` is false: the object that is behind, and how, for people. */
  readonly lag?: Lag | undefined;
}

export interface Lag {
  readonly object: KubeObject;
  /** Goes on from the object's kind and name. */
  readonly message: string;
}

/** Whether all that can tell say yes; undefined when none can. */
export function allVerified(verdicts: readonly (boolean | undefined)[]): boolean | undefined {
  return verdicts.every((verdict) => verdict === undefined) ? undefined : !verdicts.includes(false);
}

/** An object that a router reads. Without a name, any of its kind in the namespace. */
export interface Target {
  readonly kind: Kind;
  readonly namespace: string;
  readonly name?: string;
}

/** One way of dividing requests. It keeps nothing, and leaves alone every field, rule and backend that is not its own. */
export interface Router {
  /** A change to one of these wakes the Rollout, which repairs drift. It must not throw on bad settings. */
  targets(routing: TrafficRouting, rollout: { readonly namespace: string; readonly name: string }): Target[];
  /** Reads, and decides in a pure function. Throws `Unroutable` if the manifests cannot carry the split. */
  plan(split: Split, reader: Reader): Promise<RouterPlan>;
}

/** A fault in the user's manifests. It becomes the Rollout's InvalidSpec condition, and nothing is written. */
export class Unroutable extends Error {
  override readonly name = "Unroutable";

  /** `field` is the path under `trafficRouting` of the setting at fault. */
  constructor(field: string, value: unknown, detail: string) {
    super(
      `spec.strategy.canary.trafficRouting.${field}: Invalid value: ${JSON.stringify(value ?? "")}: ${detail}`,
    );
  }
}
