// A Rollout's settings with their defaults, which are applied on reading and never stored.
import { tryParseDuration } from "@slipway/expr/duration";
import type {
  AnalysisBlock,
  BlueGreenStrategy,
  CanaryStrategy,
  IntOrString,
  Rollout,
  Step,
  TemplateRef,
} from "@slipway/resources";
import { POD_LABELS_PLUGIN } from "@slipway/routers";

export function replicasOf({ spec }: Rollout): number {
  return spec.replicas ?? 1;
}

export function canaryOf({ spec }: Rollout): CanaryStrategy | undefined {
  return spec.strategy?.canary;
}

export function blueGreenOf({ spec }: Rollout): BlueGreenStrategy | undefined {
  return spec.strategy?.blueGreen;
}

/** Whichever strategy is in use, for the fields that both have. */
export function strategyOf(rollout: Rollout): CanaryStrategy | BlueGreenStrategy {
  return blueGreenOf(rollout) ?? canaryOf(rollout) ?? {};
}

export function stepsOf(rollout: Rollout): readonly Step[] {
  return canaryOf(rollout)?.steps ?? [];
}

export function isRouted(rollout: Rollout): boolean {
  return canaryOf(rollout)?.trafficRouting !== undefined;
}

export function routesByPodLabels(rollout: Rollout): boolean {
  return canaryOf(rollout)?.trafficRouting?.plugins?.[POD_LABELS_PLUGIN] !== undefined;
}

export function maxWeightOf(canary: CanaryStrategy | undefined): number {
  return canary?.trafficRouting?.maxTrafficWeight ?? 100;
}

export function progressDeadlineSecondsOf({ spec }: Rollout): number {
  return spec.progressDeadlineSeconds ?? 600;
}

export function revisionHistoryLimitOf({ spec }: Rollout): number {
  return spec.revisionHistoryLimit ?? 10;
}

export interface Limits {
  /** How many pods there may be above `replicas`. */
  readonly surge: number;
  /** How many of `replicas` may be unavailable. */
  readonly unavailable: number;
}

export function limitsOf(
  { maxSurge = "25%", maxUnavailable = "25%" }: Pick<CanaryStrategy, "maxSurge" | "maxUnavailable">,
  replicas: number,
): Limits {
  const surge = Math.ceil(podsOf(maxSurge, replicas));
  const unavailable = Math.floor(podsOf(maxUnavailable, replicas));
  // With neither, no pod could ever be replaced.
  return { surge, unavailable: Math.min(surge === 0 && unavailable === 0 ? 1 : unavailable, replicas) };
}

function podsOf(amount: IntOrString, replicas: number): number {
  return typeof amount === "number" ? amount : (Number.parseInt(amount, 10) * replicas) / 100;
}

/** A bare number is seconds. Undefined when it is neither that nor a Go duration. */
export function pauseMs(duration: IntOrString): number | undefined {
  return typeof duration === "number" || /^[+-]?\d+$/.test(duration)
    ? Number(duration) * 1000
    : tryParseDuration(duration);
}

export interface AnalysisUse {
  readonly field: string;
  readonly block: AnalysisBlock;
  /** The update waits for this analysis, so it has to end. */
  readonly gates: boolean;
}

/** Every analysis that a Rollout can start itself. */
export function analysisUsesOf(rollout: Rollout): AnalysisUse[] {
  const [canary, blueGreen] = [canaryOf(rollout), blueGreenOf(rollout)];
  const uses = [
    ...stepsOf(rollout).map(({ analysis }, index) => ({
      field: `canary.steps[${index}].analysis`,
      block: analysis,
      gates: true,
    })),
    { field: "canary.analysis", block: canary?.analysis, gates: false },
    { field: "blueGreen.prePromotionAnalysis", block: blueGreen?.prePromotionAnalysis, gates: true },
    { field: "blueGreen.postPromotionAnalysis", block: blueGreen?.postPromotionAnalysis, gates: true },
  ];
  return uses.flatMap(({ field, block, gates }) =>
    hasTemplates(block) ? [{ field: `spec.strategy.${field}`, block, gates }] : [],
  );
}

export function templateRefsOf(rollout: Rollout): TemplateRef[] {
  return [
    ...analysisUsesOf(rollout).flatMap(({ block }) => block.templates ?? []),
    ...stepsOf(rollout).flatMap(({ experiment }) => experiment?.analyses ?? []),
  ];
}

/** A block without templates, as a Helm chart leaves it when analysis is switched off, counts as absent. */
export function hasTemplates<Block extends AnalysisBlock>(block: Block | undefined): block is Block {
  return (block?.templates?.length ?? 0) > 0;
}
