// Compares one release's ready pods in one cluster with its weight, and chooses the pods to relabel.
import { isPodWarm, type Pod } from "@slipway/resources";
import { byName, isEnabled, isIdle } from "@slipway/routers/pods";
import { releaseOf, totalOf, type Weights } from "./weights.ts";

/** One entry in the Service's endpoints. */
export interface Address {
  readonly targetRef?: { readonly kind: string; readonly name: string } | undefined;
  readonly ready: boolean;
}

/** An app in one cluster. */
export interface Deployed {
  readonly cluster: string;
  /** Every pod of the app, whatever its release, label or health. */
  readonly pods: readonly Pod[];
  readonly addresses: readonly Address[];
}

export interface Moves {
  readonly enable: readonly Pod[];
  readonly disable: readonly Pod[];
}

export interface Shift {
  readonly ready: boolean;
  /** How many pods are to serve. */
  readonly target: number;
  /** The weight that the ready pods stand for: a share of the app's pods, not of its requests. */
  readonly achieved: number;
  readonly podsReady: number;
  readonly podsNotReady: number;
  readonly podsLabeled: number;
  readonly moves: Moves;
}

/** Whether each listed pod is ready, by name. */
export type Listing = ReadonlyMap<string, boolean>;

const NO_MOVES: Moves = { enable: [], disable: [] };
const NOT_IN_CLUSTER: Shift = {
  ready: false,
  target: 0,
  achieved: 0,
  podsReady: 0,
  podsNotReady: 0,
  podsLabeled: 0,
  moves: NO_MOVES,
};

export function shift(release: string, weights: Weights, { cluster, pods, addresses }: Deployed): Shift {
  const releases = weights.get(cluster);
  if (releases === undefined) return NOT_IN_CLUSTER;

  const [weight, total] = [releases.get(release) ?? 0, totalOf(releases)];
  const own = pods.filter((pod) => releaseOf(pod) === release);
  const listing = listingOf(addresses);
  const listedAs = (ready: boolean): number =>
    own.filter(({ metadata }) => listing.get(metadata.name) === ready).length;

  const target = Math.min(own.length, roundedUp(pods.length, weight, total));
  const podsReady = listedAs(true);
  const ready = podsReady === target;
  return {
    ready,
    target,
    achieved: rounded(podsReady, total, pods.length),
    podsReady,
    podsNotReady: listedAs(false),
    podsLabeled: own.filter(isEnabled).length,
    moves: ready ? NO_MOVES : movesTowards(target, own, listing),
  };
}

/** The last listing of a pod wins. */
export function listingOf(addresses: readonly Address[]): Listing {
  return new Map(
    addresses.flatMap(({ targetRef, ready }) => (targetRef?.kind === "Pod" ? [[targetRef.name, ready]] : [])),
  );
}

/** Either enables or disables, never both. The healthiest pods are enabled first and disabled last. */
export function movesTowards(target: number, pods: readonly Pod[], listing: Listing): Moves {
  const health = (pod: Pod): number =>
    isPodWarm(pod) ? 1 + Number(listing.get(pod.metadata.name) === true) : 0;
  const enabled = pods.filter(isEnabled);
  if (enabled.length > target) {
    const leastHealthyFirst = enabled.toSorted((a, b) => health(a) - health(b) || byName(a, b));
    return { enable: [], disable: leastHealthyFirst.slice(0, enabled.length - target) };
  }
  const healthiestFirst = pods.filter(isIdle).toSorted((a, b) => health(b) - health(a) || byName(a, b));
  return { enable: healthiestFirst.slice(0, target - enabled.length), disable: [] };
}

// These use integers. With floats, 55% of 20 pods is 11.000000000000002, which rounds up to 12.

/** a·b/c rounded up; 0 when c is. */
function roundedUp(a: number, b: number, c: number): number {
  return c === 0 ? 0 : Number((BigInt(a) * BigInt(b) + BigInt(c) - 1n) / BigInt(c));
}

/** a·b/c with halves rounded up; 0 when c is. */
function rounded(a: number, b: number, c: number): number {
  return c === 0 ? 0 : Number((2n * BigInt(a) * BigInt(b) + BigInt(c)) / (2n * BigInt(c)));
}
