import { POD_HASH_LABEL, type Service } from "@slipway/resources";
import { routersFor } from "@slipway/routers";
import type { RouteReport } from "../observed.ts";
import type { Revision } from "../sets/revision.ts";
import { holdAborted, type Resize, retire, unchanged } from "../sets/sizing.ts";
import { limitsOf, maxWeightOf } from "../spec.ts";
import { areCountsCurrent, isAborted, isHalted, isPromoted, revisionsOf, type Update } from "../update.ts";
import { clamp, isDynamic, nextSizes, type Sizes, targetSizes } from "./arithmetic.ts";
import { carriedByCanary, goalWeight, isDraining, isUnverified } from "./route.ts";
import { sizingInputOf, strategyIn } from "./sizing-input.ts";

/**
 * Resizes one group at a time: stable, else the latest, else the others. Each resize is planned from counts that
 * include the last.
 */
export function canaryResizes(
  update: Update,
  report: RouteReport | undefined,
  services: readonly Service[],
): Resize[] {
  const { mayAdvance } = update;
  if (!isAborted(update) && !isPromoted(update) && (isHalted(update) || !mayAdvance))
    return followReplicas(update);

  const mayShrink = areCountsCurrent(update) && (mayAdvance || isAborted(update));
  const isRouted = strategyIn(update).trafficRouting !== undefined;
  const name = strategyIn(update).stableService;
  const selected =
    report?.services.find((service) => service.name === name)?.hash ??
    services.find(({ metadata }) => metadata.name === name)?.spec.selector?.[POD_HASH_LABEL];
  const sparing = (resize: Resize): Resize =>
    resize.revision.hash === selected ? sparingLastPod(resize, update) : resize;
  const allowed = (resize: Resize): Resize =>
    resize.size < resize.revision.size && !mayShrink ? unchanged(resize.revision) : resize;
  const pair = (
    isRouted ? (isAborted(update) ? abortedRoutedPair : routedPair)(update) : basicPair(update).map(sparing)
  ).map(allowed);

  const move = pair.find(({ revision, size }) => size !== revision.size);
  if (move !== undefined) return [move];
  if (!mayShrink) return pair;
  return [...pair, ...(isRouted ? retireRouted(update, report) : drainOthers(update).map(sparing))];
}

/**
 * After the last step the stable Service selects the new set. If that is then aborted or superseded, it keeps a pod until
 * the Service has left it, unless its successor needs that room to start.
 */
function sparingLastPod(resize: Resize, update: Update): Resize {
  const { revision, size } = resize;
  const successors = isAborted(update) ? [update.stable] : [update.stable, update.latest];
  const isNeeded = !successors.includes(revision) && successors.some((each) => each.size > 0);
  return isNeeded ? { revision, size: Math.max(size, Math.min(revision.size, 1)) } : resize;
}

function pairOf({ latest, stable }: Update, sizes: Sizes): Resize[] {
  return [
    ...(stable === latest ? [] : [{ revision: stable, size: sizes.stable }]),
    { revision: latest, size: sizes.canary },
  ];
}

function basicPair(update: Update): Resize[] {
  const { latest, replicas } = update;
  // One set may be given room that the other has yet to free, and they are resized one at a time.
  const top = replicas + limitsOf(strategyIn(update), replicas).surge;
  const room = Math.max(
    revisionsOf(update).reduce((left, { size }) => left - size, top),
    0,
  );
  const input = sizingInputOf(update);
  const next = nextSizes(input);
  // While a third set drains, stable's unavailable pods would use up the surge that the latest set needs.
  const isCrowded = update.others.some(({ size }) => size > 0);
  const worthKeeping = isCrowded ? Math.max(targetSizes(input).stable, update.stable.available) : Infinity;
  return pairOf(update, { ...next, stable: Math.min(next.stable, worthKeeping) }).map(
    ({ revision, size }) => ({
      revision,
      size: Math.min(size, revision.size + (revision === latest && isAborted(update) ? 0 : room)),
    }),
  );
}

/** A set is scaled down only after its traffic has left. */
function routedPair(update: Update): Resize[] {
  const { latest, stable, replicas } = update;
  const target = nextSizes(sizingInputOf(update));
  const [carried, goal, most] = [
    carriedByCanary(update),
    goalWeight(update),
    maxWeightOf(strategyIn(update)),
  ];
  const keptIf = (mustStay: boolean, { size }: Revision): number =>
    mustStay || isUnverified(update) ? Math.min(size, replicas) : 0;

  // Stable is sized for the traffic that it is to take, which is all of it while a superseded canary drains, or the
  // latest one has no pods.
  const stableShare = isDraining(update) || latest.available === 0 ? most : most - goal;
  const isOverweight = carried.podTemplateHash === latest.hash && carried.weight > goal;
  const needsStablePod = routersFor(strategyIn(update).trafficRouting).some(
    (router) => router.needsStablePod,
  );
  return pairOf(update, {
    stable: Math.max(
      target.stable,
      needsStablePod ? Math.min(replicas, 1) : 0,
      Math.ceil((stableShare * replicas) / most),
      keptIf(false, stable),
    ),
    canary: Math.max(target.canary, keptIf(isOverweight, latest)),
  });
}

function abortedRoutedPair(update: Update): Resize[] {
  const { latest, stable, replicas } = update;
  const canary = strategyIn(update);
  const target = nextSizes(sizingInputOf(update));
  const delay = canary.abortScaleDownDelaySeconds;

  // Stable regrows a step at a time as the canary shrinks. Where the steps lead no further, it goes all the way.
  const isStuck = stable.available >= target.stable && latest.available <= target.canary;
  const stableSide = {
    revision: stable,
    size: isStuck ? replicas : clamp(Math.max(target.stable, stable.size), replicas),
  };
  if (isDynamic(canary) ? (delay ?? 0) > 0 : delay !== 0)
    return [stableSide, holdAborted(update, isDraining(update))];

  const keepsScale = delay === 0 && canary.steps?.[0]?.setCanaryScale !== undefined;
  const size = (): number => {
    if (!isDraining(update)) return keepsScale ? target.canary : 0;
    return isDynamic(canary) && !isUnverified(update) ? target.canary : latest.size;
  };
  return [stableSide, { revision: latest, size: Math.min(size(), latest.size) }];
}

function retireRouted(update: Update, report: RouteReport | undefined): Resize[] {
  if (report === undefined || isUnverified(update)) return [];
  const { canary, stable } = update.status.canary?.weights ?? {};
  return retire(update, {
    inUse: new Set([
      canary?.podTemplateHash,
      stable?.podTemplateHash,
      ...report.services.map(({ hash }) => hash),
    ]),
    // A former stable revision is older than the stable one. A superseded canary is newer, and gets no delay.
    isDelayed: ({ number, deadline }) =>
      !isDynamic(strategyIn(update)) && (number < update.stable.number || deadline !== undefined),
  });
}

/** Unavailable pods go first, since they serve nobody. The rest go as availability allows, newest revision first. */
function drainOthers(update: Update): Resize[] {
  const serving = ({ size, available }: Revision): number => Math.min(size, available);
  const floor = update.replicas - limitsOf(strategyIn(update), update.replicas).unavailable;
  let spare = revisionsOf(update).reduce((sum, revision) => sum + serving(revision), -floor);
  return update.others
    .toSorted((a, b) => b.number - a.number)
    .map((revision) => {
      const taken = clamp(serving(revision), spare);
      spare -= taken;
      return { revision, size: serving(revision) - taken };
    });
}

/** While an update is held, the sets follow a change of `replicas` at the split that they have, and do nothing else. */
function followReplicas(update: Update): Resize[] {
  const { replicas, latest, stable, others, mayAdvance } = update;
  const sizedFor = [latest, stable].map((revision) => revision.sizedFor ?? replicas);
  if (
    sizedFor.every((count) => count === replicas) ||
    (!mayAdvance && sizedFor.some((count) => count > replicas))
  )
    return [];

  const input = sizingInputOf(update);
  const target = targetSizes(input);
  const before = latest.sizedFor ?? replicas;
  const wasAtTarget = latest.size === targetSizes({ ...input, replicas: before }).canary;
  const canarySize =
    wasAtTarget || before === 0 ? target.canary : Math.floor((latest.size * replicas) / before);
  if (input.canary.trafficRouting) {
    const stableSize = Math.max(target.stable, replicas - canarySize, Math.min(stable.size, replicas));
    return pairOf(update, {
      canary: Math.max(canarySize, Math.min(latest.size, replicas, 1)),
      stable: stableSize,
    });
  }

  const { surge, unavailable } = limitsOf(input.canary, replicas);
  const top = others.reduce((room, { size }) => room - size, replicas + surge);
  const neededOfStable = Math.min(
    stable.size,
    stable.available,
    replicas - unavailable - Math.min(canarySize, latest.available),
  );
  const stableSize = Math.max(wasAtTarget ? target.stable : replicas - canarySize, neededOfStable);
  const neededOfCanary = Math.min(
    latest.size,
    latest.available,
    replicas - unavailable - Math.min(stableSize, stable.available),
  );
  const canary = Math.max(Math.min(canarySize, Math.max(latest.size, top - stableSize)), neededOfCanary);
  const resizes = pairOf(update, {
    canary,
    stable: Math.min(stableSize, Math.max(stable.size, top - canary)),
  });
  // A set that comes back into use is written first, so it must not be given room that is freed in the same pass.
  const grows = ({ revision, size }: Resize): boolean => size > revision.size;
  return resizes.some(({ revision, size }) => size < revision.size)
    ? resizes.filter((resize) => !grows(resize))
    : resizes;
}
