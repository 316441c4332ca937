// How many pods each side of a canary gets. The results match Argo Rollouts', down to its floating point.
import type { CanaryStrategy, RolloutStatus, Step } from "@slipway/resources";
import type { Counts } from "../sets/revision.ts";
import { limitsOf, maxWeightOf } from "../spec.ts";

export { limitsOf };

export interface SizingInput {
  readonly replicas: number;
  readonly canary: CanaryStrategy;
  readonly status: RolloutStatus;
  /** Absent until the set is created. */
  readonly latest: Counts | undefined;
  /** Absent when there is no stable set apart from the latest. */
  readonly stable: Counts | undefined;
  readonly others: readonly Counts[];
}

export interface Sizes {
  readonly canary: number;
  readonly stable: number;
}

const NOTHING: Counts = { size: 0, pods: 0, available: 0 };

/** Where the current step is headed. */
export function targetSizes(input: SizingInput): Sizes {
  return input.canary.trafficRouting ? routedTargets(input) : basicTargets(input);
}

/** The sizes after one move towards the targets. Only without a router do surge and availability limit a move. */
export function nextSizes(input: SizingInput): Sizes {
  return input.canary.trafficRouting ? routedTargets(input) : basicMove(input, basicTargets(input));
}

export function isAtDesiredCounts(input: SizingInput): boolean {
  const { canary, latest, stable, others, status } = input;
  const wanted = nextSizes(input);
  const stableSet = stable ?? (status.stableRS === status.currentPodHash ? latest : undefined);
  const isStableSized = stableSet?.size === wanted.stable && stableSet.pods === wanted.stable;
  return (
    latest !== undefined &&
    (canary.replicaProgressThreshold
      ? meetsThreshold(canary, latest.available, wanted.canary)
      : latest.size === wanted.canary && latest.available === wanted.canary) &&
    (isDynamic(canary) || isStableSized) &&
    (canary.trafficRouting !== undefined || others.every(({ available }) => available === 0))
  );
}

export function meetsThreshold(
  { replicaProgressThreshold: threshold }: CanaryStrategy,
  available: number,
  wanted: number,
): boolean {
  if (threshold === undefined) return false;
  return threshold.type === "Pods"
    ? available >= threshold.value
    : available * 100 >= threshold.value * wanted;
}

export function isDynamic(canary: CanaryStrategy): boolean {
  return canary.trafficRouting !== undefined && canary.dynamicStableScale === true;
}

/** The traffic weight that the steps ask for: the latest `setWeight`, or everything once they are done. */
export function stepWeight({ canary, status }: Pick<SizingInput, "canary" | "status">): number {
  const passed = stepsSoFar(canary, status);
  return passed === undefined
    ? maxWeightOf(canary)
    : (passed.findLast((step) => step.setWeight !== undefined)?.setWeight ?? 0);
}

/** Up to and including the current step. Undefined once the steps are done. */
function stepsSoFar(
  { steps = [] }: CanaryStrategy,
  { currentStepIndex = 0 }: RolloutStatus,
): readonly Step[] | undefined {
  return currentStepIndex < steps.length ? steps.slice(0, currentStepIndex + 1) : undefined;
}

function podsFor({ replicas, canary }: SizingInput, weight: number): number {
  return Math.ceil((weight * replicas) / maxWeightOf(canary));
}

/** The weight to size the canary by, or a fixed count in its place. */
function sizing(input: SizingInput): { readonly weight: number; readonly fixed?: number } {
  const { canary, status, stable } = input;
  if (status.promoteFull || !status.stableRS || status.stableRS === status.currentPodHash)
    return { weight: maxWeightOf(canary) };

  const scale = stepsSoFar(canary, status)?.findLast(
    (step) => step.setCanaryScale !== undefined,
  )?.setCanaryScale;
  const scaleApplies =
    canary.trafficRouting &&
    !scale?.matchTrafficWeight &&
    (!status.abort || canary.abortScaleDownDelaySeconds === 0);
  if (scaleApplies && scale?.replicas !== undefined) return { weight: 0, fixed: scale.replicas };
  if (scaleApplies && scale?.weight !== undefined) return { weight: scale.weight };

  if (!status.abort) return { weight: stepWeight(input) };
  return { weight: isDynamic(canary) && stable !== undefined ? retreatWeight(input, stable) : 0 };
}

/** An abort under `dynamicStableScale` walks the steps backwards, so that stable regrows a step at a time. */
function retreatWeight(input: SizingInput, stable: Counts): number {
  const { replicas, canary, latest = NOTHING } = input;
  const isHeld = (canary.abortScaleDownDelaySeconds ?? 0) > 0;
  const gap = Math.max(replicas - stable.available, isHeld ? -Infinity : latest.available);
  const weights = (canary.steps ?? []).flatMap(({ setWeight }) => setWeight ?? []);
  return weights.findLast((weight) => podsFor(input, weight) < gap) ?? 0;
}

function routedTargets(input: SizingInput): Sizes {
  const { replicas, canary, status } = input;
  const lifted = (count: number): number =>
    count === 0 ? 0 : Math.max(count, Math.min(canary.minPodsPerReplicaSet ?? 0, replicas));
  const { weight, fixed } = sizing(input);
  const canarySize = fixed ?? lifted(podsFor(input, weight));
  if (!isDynamic(canary)) return { canary: canarySize, stable: replicas };

  // Neither side shrinks below the weight that it still carries.
  const recorded = status.canary?.weights;
  return {
    canary: lifted(Math.max(canarySize, status.abort ? podsFor(input, recorded?.canary.weight ?? 0) : 0)),
    stable: lifted(podsFor(input, Math.max(maxWeightOf(canary) - weight, recorded?.stable.weight ?? 0))),
  };
}

/** Without a router the pod counts are the weights, so take the split that comes nearest, with one extra pod if allowed. */
function basicTargets(input: SizingInput): Sizes {
  const { replicas, canary, stable } = input;
  if (stable === undefined || replicas === 0) return { canary: replicas, stable: 0 };

  const { weight } = sizing(input);
  const canSurge = limitsOf(canary, replicas).surge > 0;
  const [high, low] = [Math.ceil((replicas * weight) / 100), Math.floor((replicas * weight) / 100)];
  const extremesAllowed = weight === 0 || weight === 100 || (replicas === 1 && !canSurge);
  const mayRoundDown = (total: number): boolean =>
    (total * (weight / 100)) % 1 !== 0.5 && (low > 0 || extremesAllowed);
  const candidates = [
    { canary: high, total: replicas, eligible: high < replicas || extremesAllowed },
    { canary: low, total: replicas, eligible: mayRoundDown(replicas) },
    { canary: high, total: replicas + 1, eligible: canSurge },
    { canary: low, total: replicas + 1, eligible: canSurge && mayRoundDown(replicas + 1) },
  ];
  const error = (split: { canary: number; total: number }): number =>
    Math.abs((split.canary * 100) / split.total - weight);
  const [best = { canary: replicas - 1, total: replicas }] = candidates
    .filter(({ eligible }) => eligible)
    .toSorted((a, b) => error(a) - error(b));
  return { canary: best.canary, stable: best.total - best.canary };
}

function basicMove(input: SizingInput, target: Sizes): Sizes {
  const { replicas, canary, latest = NOTHING, stable = NOTHING, others } = input;
  const { surge, unavailable } = limitsOf(canary, replicas);
  const [top, floor] = [replicas + surge, replicas - unavailable];

  const othersSize = others.reduce((sum, { size }) => sum + size, 0);
  const room = top - latest.size - stable.size - othersSize;
  const stableGrowth = clamp(target.stable - stable.size, room);
  const canaryGrowth = input.latest ? clamp(target.canary - latest.size, room - stableGrowth) : 0;
  const grown = { stable: stable.size + stableGrowth, canary: latest.size + canaryGrowth };
  if (othersSize > 0) return grown;

  const [from, to] =
    latest.size > target.canary ? (["canary", "stable"] as const) : (["stable", "canary"] as const);
  const [draining, kept] = from === "canary" ? [latest, stable] : [stable, latest];
  const spare = draining.size + Math.min(kept.size, kept.available) - floor;
  if (spare <= 0) return grown;

  const drained = grown[from] - clamp(grown[from] - target[from], spare);
  if (input.stable === undefined || input.latest === undefined) return { ...grown, [from]: drained };

  // After `replicas` has fallen, the two sets can exceed the surge limit. Shrink them, but keep the minimum of
  // available pods.
  const cut = clamp(grown[to], top - drained);
  const shortfall = floor - Math.min(draining.available, drained) - Math.min(kept.available, cut);
  const keptSize = cut + clamp(kept.available - cut, shortfall);
  return { ...grown, [to]: keptSize, [from]: clamp(drained, top - keptSize) };
}

/** As much of `wanted` as `limit` allows, and never less than nothing. */
export function clamp(wanted: number, limit: number): number {
  return Math.max(Math.min(wanted, limit), 0);
}
