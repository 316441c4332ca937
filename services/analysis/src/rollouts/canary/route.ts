// Which revision each Service selects, and what weight each gets. Every rule here is judged on what was last
// confirmed, so that a Service never carries weight without pods behind it.
import {
  type Destination,
  type Experiment,
  MANAGED_BY_ANNOTATION,
  type Service,
  type Weights,
} from "@slipway/resources";
import { hasBothPairs, pingPongPair } from "@slipway/routers";
import { usesAlb } from "../load-balancers.ts";
import { normal, type RouteReport, type WantedRoute, type WantedService } from "../observed.ts";
import type { Revision } from "../sets/revision.ts";
import { maxWeightOf } from "../spec.ts";
import {
  isAborted,
  isPromoted,
  type Update,
  withWakeAt,
  withCanaryStatus,
  withEvents,
  manualHold,
} from "../update.ts";
import { clamp, isDynamic, meetsThreshold, nextSizes, stepWeight, targetSizes } from "./arithmetic.ts";
import { experimentDestinations } from "./experiment.ts";
import { routesSoFar } from "./managed-routes.ts";
import { hasArrived, sizingInputOf, strategyIn } from "./sizing-input.ts";

/** How often an unverified route is checked. A hint from the traffic service usually wakes the Rollout sooner. */
const RECHECK_MS = 10_000;

/** The Services that the status records weights for. */
function serviceNames(update: Update): {
  readonly stable: string | undefined;
  readonly canary: string | undefined;
} {
  const canary = strategyIn(update);
  const fixed = { stable: canary.stableService || undefined, canary: canary.canaryService || undefined };
  return hasBothPairs(canary) ? fixed : (pingPongPair(canary, update.status) ?? fixed);
}

/** What the canary Service was last confirmed to carry. After a ping-pong swap, that traffic is the stable side's. */
export function carriedByCanary(update: Update): Destination {
  const recorded = update.status.canary?.weights?.canary;
  const hasSwapped =
    recorded?.serviceName !== undefined && recorded.serviceName === serviceNames(update).stable;
  return recorded === undefined || hasSwapped ? { weight: 0 } : recorded;
}

export function isUnverified({ status }: Update): boolean {
  return status.canary?.weights?.verified === false;
}

/** The canary Service may still send requests to a revision that is no longer wanted there. */
export function isDraining(update: Update): boolean {
  const { latest, shortcut, replicas } = update;
  const { weight, podTemplateHash } = carriedByCanary(update);
  // A revision that skips its steps takes over the weight directly: a hotfix must not wait for a broken stable set.
  const takesOver =
    shortcut !== undefined && replicas > 0 && Math.min(latest.available, latest.size) >= replicas;
  const isUnwanted = isAborted(update) || (podTemplateHash !== latest.hash && !takesOver);
  return (weight > 0 || isUnverified(update)) && isUnwanted;
}

export function wantedRoute(
  update: Update,
  services: readonly Service[],
  experiments: readonly Experiment[],
): WantedRoute | undefined {
  const { latest, stable } = update;
  const names = serviceNames(update);
  const canary = strategyIn(update);
  const pingPong = hasBothPairs(canary) ? pingPongPair(canary, update.status) : undefined;
  const isRouted = canary.trafficRouting !== undefined;

  const pin = (
    name: string | undefined,
    hash: (service: Service | undefined) => string | undefined,
  ): WantedService[] =>
    name === undefined ? [] : [{ name, hash: hash(services.find(({ metadata }) => metadata.name === name)) }];
  const ifServing = (revision: Revision) => (service: Service | undefined) =>
    canServe(update, revision, service) ? revision.hash : undefined;

  const isStableGone = !isRouted && isStableOvertaken(update);
  const stableSide = pin(names.stable, ifServing(isStableGone ? latest : stable)).map((wanted) => ({
    ...wanted,
    verifyEndpoints: isRouted && isHandingOver(update),
  }));
  const onTrial = (service: Service | undefined): string | undefined => {
    if (isRouted && isDraining(update)) return carriedByCanary(update).podTemplateHash;
    return isAborted(update) ? stable.hash : ifServing(latest)(service);
  };

  const wanted = [
    ...stableSide,
    ...pin(names.canary, onTrial),
    ...pin(pingPong?.stable, ifServing(stable)),
    ...pin(pingPong?.canary, onTrial),
  ];
  if (isRouted)
    return {
      services: wanted,
      weights: wantedWeights(update, experiments),
      ...(pingPong && { pingPong }),
      // A step that takes the canary's last pod away takes its routes first.
      managedRoutes:
        isCanaryInPlace(update) && targetSizes(sizingInputOf(update)).canary > 0 ? routesSoFar(update) : [],
    };
  return wanted.length === 0 ? undefined : { services: wanted };
}

/** Stores in the status what the traffic service confirmed. Later decisions are based on that. */
export function recordRoute(
  update: Update,
  wanted: WantedRoute | undefined,
  report: RouteReport | undefined,
): Update {
  if (wanted?.weights === undefined) return withCanaryStatus(update, { weights: undefined });
  if (report === undefined) return update;

  const before = update.status.canary?.weights;
  const observed = ({ serviceName }: Destination): RouteReport["services"][number] | undefined =>
    report.services.find(({ name }) => name === serviceName);
  const withHash = (destination: Destination): Destination => ({
    ...destination,
    podTemplateHash: observed(destination)?.hash || destination.podTemplateHash,
  });
  // The former stable hash stays in the status, and so keeps its pods, until the Service's endpoints have left it.
  const isMoving = isHandingOver(update) && observed(wanted.weights.stable)?.endpointsVerified === false;
  const weights: Weights = {
    ...wanted.weights,
    canary: withHash(wanted.weights.canary),
    stable: isMoving
      ? { ...wanted.weights.stable, podTemplateHash: before?.stable.podTemplateHash }
      : withHash(wanted.weights.stable),
    verified: report.verified,
  };

  const recorded = withWakeAt(
    withCanaryStatus(update, { weights }),
    isMoving || report.verified === false ? update.now + RECHECK_MS : undefined,
  );
  const [from, to] = [before?.canary.weight, weights.canary.weight];
  const message = `Traffic weight updated ${from === undefined ? "" : `from ${from} `}to ${to}`;
  return from === to ? recorded : withEvents(recorded, normal("TrafficWeightUpdated", message));
}

/** The weight that the canary should get once both sides have their pods. */
export function goalWeight(update: Update): number {
  const input = sizingInputOf(update);
  const { canary, replicas, status } = input;
  const { latest } = update;
  if (isAborted(update) || isPromoted(update) || targetSizes(input).canary === 0) return 0;
  if (!status.promoteFull) return stepWeight(input);
  const most = maxWeightOf(canary);
  if (isDynamic(canary)) return clamp(Math.floor((most * latest.available) / replicas), most);
  // An ALB loses requests while a Service changes its pods, so the stable one must have none by then.
  return usesAlb(update.rollout) ? most : carriedByCanary(update).weight;
}

/** Without a router the stable set is emptied before promotion. Its Service leaves it once the new set has more pods. */
function isStableOvertaken(update: Update): boolean {
  const input = sizingInputOf(update);
  const left = Math.min(nextSizes(input).stable, update.stable.available);
  return !isAborted(update) && targetSizes(input).stable === 0 && update.latest.available >= left;
}

/** A Service that has never been pinned serves every pod, so narrowing it waits for the whole set. */
function canServe(
  { replicas }: Update,
  { available, size }: Revision,
  service: Service | undefined,
): boolean {
  const isManaged = service?.metadata.annotations?.[MANAGED_BY_ANNOTATION] !== undefined;
  return replicas === 0 || (available > 0 && size > 0 && (isManaged || available >= size));
}

/** Just promoted: the canary Service carries the traffic until the stable Service has the new pods too. */
function isHandingOver(update: Update): boolean {
  const recorded = update.status.canary?.weights?.stable.podTemplateHash;
  return carriedByCanary(update).weight > 0 && recorded !== undefined && recorded !== update.stable.hash;
}

function wantedWeights(update: Update, experiments: readonly Experiment[]): Weights {
  const { stable } = update;
  const names = serviceNames(update);
  const weight = canaryWeight(update);
  const additional = experimentDestinations(update, experiments);
  const rest = additional.reduce(
    (left, each) => left - each.weight,
    maxWeightOf(strategyIn(update)) - weight,
  );
  return {
    canary: { weight, serviceName: names.canary, podTemplateHash: canaryHash(update) },
    stable: { weight: Math.max(rest, 0), serviceName: names.stable, podTemplateHash: stable.hash },
    additional: additional.length === 0 ? undefined : additional,
  };
}

/** The revision on the canary's side. A router that uses subsets or labels cannot learn it from a Service. */
function canaryHash(update: Update): string | undefined {
  const { latest, stable, status } = update;
  if (isDraining(update)) return carriedByCanary(update).podTemplateHash;
  if (isAborted(update)) return stable.hash;
  return latest.available > 0 ? latest.hash : (status.canary?.weights?.canary.podTemplateHash ?? latest.hash);
}

/** The canary's side was confirmed to be the latest revision, and that can serve. Only then is it sent requests. */
function isCanaryInPlace(update: Update): boolean {
  const { latest } = update;
  const isOnTrial = !isAborted(update) && !isPromoted(update);
  return (
    isOnTrial &&
    latest.available > 0 &&
    latest.size > 0 &&
    carriedByCanary(update).podTemplateHash === latest.hash
  );
}

function canaryWeight(update: Update): number {
  const { replicas, latest, stable, mayAdvance } = update;
  const canary = strategyIn(update);
  const most = maxWeightOf(canary);
  const carried = Math.min(carriedByCanary(update).weight, most);
  if (replicas === 0) return 0;
  if (isHandingOver(update)) return carried;

  const goal = isDraining(update) || latest.available === 0 ? 0 : goalWeight(update);
  if (goal >= carried) {
    const hasPods = hasArrived(update) || (update.status.promoteFull === true && isDynamic(canary));
    return mayAdvance && hasPods && isCanaryInPlace(update) && manualHold(update) === undefined
      ? goal
      : carried;
  }

  const needed = Math.floor(((most - goal) * replicas) / most);
  const serving = Math.min(stable.available, stable.size);
  // A canary without pods would only fail the requests that it kept.
  const isDown = latest.available === 0 && carriedByCanary(update).podTemplateHash === latest.hash;
  if (serving > 0 && (isDown || serving >= needed || meetsThreshold(canary, serving, needed))) return goal;
  // A stable set that is short of pods takes traffic back as fast as it gets them.
  return Math.min(most - Math.floor((most * serving) / replicas), carried);
}
