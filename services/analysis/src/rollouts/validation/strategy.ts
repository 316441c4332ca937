import {
  type AntiAffinity,
  type BlueGreenStrategy,
  type CanaryStrategy,
  type IntOrString,
  type LabelsAndAnnotations,
  type Rollout,
  selects,
} from "@slipway/resources";
import { blueGreenOf, canaryOf, revisionHistoryLimitOf, strategyOf } from "../spec.ts";
import { invalid, metadataErrors, missing, negatives, type ValidationErrors } from "./errors.ts";
import { routingErrors } from "./routing.ts";
import { stepErrors } from "./steps.ts";

const MAX_STEPS = 1000;

export function* strategyErrors(rollout: Rollout): ValidationErrors {
  const [canary, blueGreen] = [canaryOf(rollout), blueGreenOf(rollout)];
  if (!canary && !blueGreen)
    yield missing(
      "spec.strategy",
      "Rollout has missing field '.spec.strategy.canary or .spec.strategy.blueGreen'",
    );
  if (canary && blueGreen)
    yield invalid("spec.strategy", "canary, blueGreen", "Multiple Strategies can not be listed");

  const path = `spec.strategy.${canary ? "canary" : "blueGreen"}`;
  const {
    maxUnavailable,
    scaleDownDelaySeconds,
    scaleDownDelayRevisionLimit,
    abortScaleDownDelaySeconds,
    antiAffinity,
  } = strategyOf(rollout);
  yield* negatives(path, { scaleDownDelaySeconds, scaleDownDelayRevisionLimit, abortScaleDownDelaySeconds });
  yield* amountErrors(`${path}.maxUnavailable`, maxUnavailable, 100);
  if (antiAffinity) yield* antiAffinityErrors(`${path}.antiAffinity`, antiAffinity);
  if (canary) yield* canaryErrors(path, canary, rollout);
  if (blueGreen) yield* blueGreenErrors(path, blueGreen, rollout);
}

function* canaryErrors(path: string, canary: CanaryStrategy, rollout: Rollout): ValidationErrors {
  const {
    maxSurge,
    maxUnavailable,
    stableService,
    canaryService,
    pingPong,
    minPodsPerReplicaSet,
    replicaProgressThreshold: threshold,
  } = canary;
  const { length } = canary.steps ?? [];
  if (length > MAX_STEPS)
    return yield invalid(`${path}.steps`, length, `must have at most ${MAX_STEPS} items`);
  yield* amountErrors(`${path}.maxSurge`, maxSurge, Infinity);
  if (isZero(maxSurge) && isZero(maxUnavailable))
    yield invalid(`${path}.maxSurge`, maxSurge, "MaxSurge and MaxUnavailable both can not be zero");
  yield* negatives(path, {
    minPodsPerReplicaSet,
    "analysis.startingStep": canary.analysis?.startingStep,
    "replicaProgressThreshold.value": threshold?.value,
  });
  if (threshold && threshold.type !== "Percent" && threshold.type !== "Pods") {
    yield invalid(`${path}.replicaProgressThreshold.type`, threshold.type, "must be Percent or Pods");
  }

  yield* sameServiceErrors(`${path}.stableService`, stableService, canaryService, "stable and canary");
  yield* sameServiceErrors(
    `${path}.pingPong.pingService`,
    pingPong?.pingService,
    pingPong?.pongService,
    "ping and pong",
  );
  yield* routingErrors(path, rollout, canary);
  yield* stepErrors(path, canary);
  yield* ephemeralErrors(
    path,
    { canaryMetadata: canary.canaryMetadata, stableMetadata: canary.stableMetadata },
    rollout,
  );
}

function* blueGreenErrors(path: string, blueGreen: BlueGreenStrategy, rollout: Rollout): ValidationErrors {
  const {
    activeService,
    previewService,
    previewReplicaCount,
    autoPromotionSeconds,
    scaleDownDelayRevisionLimit = 0,
    previewMetadata,
    activeMetadata,
  } = blueGreen;
  if (activeService === "") yield missing(`${path}.activeService`);
  yield* negatives(path, { previewReplicaCount, autoPromotionSeconds });
  yield* sameServiceErrors(`${path}.previewService`, previewService, activeService, "active and preview");
  if (scaleDownDelayRevisionLimit > revisionHistoryLimitOf(rollout)) {
    const detail =
      "This rollout's revision history limit can not be smaller than the rollout's scale down limit";
    yield invalid(`${path}.scaleDownDelayRevisionLimit`, scaleDownDelayRevisionLimit, detail);
  }
  yield* ephemeralErrors(path, { previewMetadata, activeMetadata }, rollout);
}

function* amountErrors(field: string, amount: IntOrString | undefined, maxPercent: number): ValidationErrors {
  if (typeof amount === "number" && amount < 0)
    yield invalid(field, amount, "must be greater than or equal to 0");
  if (typeof amount !== "string") return;
  if (!/^\d+%$/.test(amount))
    yield invalid(field, amount, "must be an integer or a percentage, such as 2 or '25%'");
  if (Number.parseInt(amount, 10) > maxPercent)
    yield invalid(field, amount, `must not be greater than ${maxPercent}%`);
}

function isZero(amount: IntOrString | undefined): boolean {
  return Number.parseInt(String(amount), 10) === 0;
}

function* sameServiceErrors(
  field: string,
  one: string | undefined,
  other: string | undefined,
  roles: string,
): ValidationErrors {
  if (one && one === other)
    yield invalid(
      field,
      one,
      `This rollout uses the same service for the ${roles} services, but two different services are required.`,
    );
}

function* antiAffinityErrors(field: string, rule: AntiAffinity): ValidationErrors {
  const {
    preferredDuringSchedulingIgnoredDuringExecution: preferred,
    requiredDuringSchedulingIgnoredDuringExecution: required,
  } = rule;
  if ((preferred === undefined) === (required === undefined))
    yield invalid(field, rule, "AntiAffinity must have exactly one strategy listed");
  if (preferred && (preferred.weight < 1 || preferred.weight > 100)) {
    yield invalid(
      `${field}.preferredDuringSchedulingIgnoredDuringExecution.weight`,
      preferred.weight,
      "AntiAffinity weight must be between 1-100",
    );
  }
}

function* ephemeralErrors(
  path: string,
  blocks: Record<string, LabelsAndAnnotations | undefined>,
  { spec }: Rollout,
): ValidationErrors {
  const [selector, own] = [spec.selector ?? {}, spec.template?.metadata?.labels ?? {}];
  for (const [key, block] of Object.entries(blocks)) {
    const labels = block?.labels;
    yield* metadataErrors(`${path}.${key}`, block);
    if (selects(selector, own) && !selects(selector, { ...own, ...labels })) {
      yield invalid(`${path}.${key}.labels`, labels, "would take the pods out of spec.selector");
    }
  }
}
