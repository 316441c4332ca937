// Plans all the releases of an app in one cluster together, so that one gives up its requests only as another takes them.
import { isPodActive, isPodWarm, type Pod, type Service } from "@slipway/resources";
import { byName, type Endpoints, isEnabled, isIdle } from "@slipway/routers/pods";
import {
  type Deployed,
  type Listing,
  listingOf,
  type Moves,
  movesTowards,
  type Shift,
  shift,
} from "../core/shift.ts";
import { releaseOf, totalOf, type Weights } from "../core/weights.ts";

export interface ClusterInputs {
  readonly cluster: string;
  readonly weights: Weights;
  /** The releases whose pods Slipway may move. */
  readonly handled: ReadonlySet<string>;
  readonly pods: readonly Pod[];
  readonly endpoints: Endpoints;
  /** When the app's TrafficTargets were last edited, in epoch milliseconds. */
  readonly unchangedSince: number;
}

export interface ReleasePlan extends Moves {
  readonly shift: Shift;
  /** Pods to disable once their replacements serve. */
  readonly held: readonly Pod[];
}

export interface ClusterPlan {
  readonly releases: ReadonlyMap<string, ReleasePlan>;
  /** The total weight is above 0, but no release with a weight has a pod that could serve. */
  readonly lacksReplacement: boolean;
  readonly wakeAt?: number;
}

/** What a pass planned and did in one cluster. */
export interface ClusterResult {
  readonly service: Service;
  readonly plan: ClusterPlan;
  /** By release: the error of one of its patches that failed. */
  readonly patchErrors: ReadonlyMap<string, string>;
  /** Some moves were left for the next pass. */
  readonly isUnfinished: boolean;
}

/** Weights are changed one TrafficTarget at a time, so a total of 0 may be only half of a change. */
export const DRAIN_DELAY_MS = 5000;

export function planCluster(observed: ClusterInputs, now: number): ClusterPlan {
  const { weights, cluster, handled, unchangedSince } = observed;
  const deployed = deployedOf(observed);
  const listing = listingOf(deployed.addresses);
  const isServing = (pod: Pod): boolean => isEnabled(pod) && listing.get(pod.metadata.name) === true;
  const canServe = (pod: Pod): boolean =>
    isServing(pod) || (isPodWarm(pod) && (isEnabled(pod) || isIdle(pod)));

  const weighted = weights.get(cluster) ?? new Map<string, number>();
  const releases = [...weighted.keys()].map((release) => {
    const pods = deployed.pods.filter((pod) => releaseOf(pod) === release);
    const current = shift(release, weights, deployed);
    const moves = handled.has(release) ? withExtraMoves(current, pods, listing) : { enable: [], disable: [] };
    return { release, pods, current, moves };
  });

  // The Service will end with this many ready endpoints. No move may take it below that.
  const floor = releases.reduce(
    (sum, { pods, current }) => sum + Math.min(current.target, pods.filter(canServe).length),
    0,
  );
  const isDrain = totalOf(weighted) === 0;
  const drainAt = unchangedSince + DRAIN_DELAY_MS;
  const spare = releases.flatMap(({ pods }) => pods).filter(isServing).length - floor;
  const mayRemove = isDrain ? now >= drainAt : floor > 0 && spare >= 0;

  // A warm pod that is not listed may already be in an EndpointSlice that the cache lacks.
  const leaving = releases.flatMap(({ moves }) => moves.disable);
  const held = new Set(mayRemove ? leaving.filter(isServing).slice(spare) : leaving.filter(canServe));
  return {
    releases: new Map(
      releases.map(({ release, current, moves: { enable, disable } }) => [
        release,
        {
          shift: current,
          enable,
          disable: disable.filter((pod) => !held.has(pod)),
          held: disable.filter((pod) => held.has(pod)),
        },
      ]),
    ),
    lacksReplacement: !isDrain && floor === 0,
    ...(isDrain && held.size > 0 && { wakeAt: drainAt }),
  };
}

/** Terminating and finished pods will never serve again, so they are not counted. */
export function deployedOf({
  cluster,
  pods,
  endpoints,
}: Pick<ClusterInputs, "cluster" | "pods" | "endpoints">): Deployed {
  const live = pods.filter(isPodActive);
  const addresses = live.flatMap((pod) => {
    const ready = endpoints.isReady(pod);
    return ready === undefined ? [] : [{ targetRef: { kind: "Pod", name: pod.metadata.name }, ready }];
  });
  return { cluster, pods: live, addresses };
}

/**
 * Adds two kinds of move. Surplus unready pods are disabled, because they would take requests once they recover.
 * An enabled pod that is not warm is swapped for an idle one that is.
 */
function withExtraMoves(
  { ready, target, podsLabeled, moves }: Shift,
  pods: readonly Pod[],
  listing: Listing,
): Moves {
  const { enable, disable } = ready && podsLabeled > target ? movesTowards(target, pods, listing) : moves;
  const moved = new Set([...enable, ...disable]);
  const unmoved = pods.filter((pod) => !moved.has(pod)).toSorted(byName);
  const cold = unmoved.filter((pod) => isEnabled(pod) && !isPodWarm(pod));
  const warm = unmoved.filter((pod) => isIdle(pod) && isPodWarm(pod));
  return {
    enable: [...enable, ...warm.slice(0, cold.length)],
    disable: [...disable, ...cold.slice(0, warm.length)],
  };
}
