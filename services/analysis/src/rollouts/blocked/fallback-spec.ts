// An invalid spec cannot be planned from, so a blocked update uses a valid spec that describes what is running.
import type { CanaryStrategy, Rollout, RolloutSpec, RolloutStatus } from "@slipway/resources";
import { hasBothPairs } from "@slipway/routers";
import { stepsHash } from "../../pod-template/index.ts";
import type { Revision } from "../sets/revision.ts";
import { blueGreenOf, canaryOf, replicasOf } from "../spec.ts";
import { isUsableSelector } from "../validation/index.ts";
import { strategyErrors } from "../validation/strategy.ts";

interface Pair {
  readonly latest: Revision;
  readonly stable: Revision;
}

export function withFallbackSpec(rollout: Rollout, status: RolloutStatus, pair: Pair): Rollout {
  const { selector } = rollout.spec;
  const { stable } = pair;
  const replicas = replicasOf(rollout);
  const spec: RolloutSpec = {
    replicas: replicas >= 0 ? replicas : (stable.sizedFor ?? stable.size),
    selector: isUsableSelector(selector) ? selector : stable.set.spec.selector,
    strategy: strategyFor(rollout, status, pair),
    analysis: { successfulRunHistoryLimit: Infinity, unsuccessfulRunHistoryLimit: Infinity },
  };
  return { ...rollout, spec };
}

/** The status tells which kind of update is under way. The spec's settings count only if they are valid. */
function strategyFor(rollout: Rollout, status: RolloutStatus, pair: Pair): RolloutSpec["strategy"] {
  const { latest } = pair;
  const isValid = strategyErrors(rollout).next().done === true;
  const [canary, blueGreen] = [canaryOf(rollout), blueGreenOf(rollout)];
  if (!status.blueGreen?.activeSelector && (!blueGreen || status.currentStepHash !== undefined))
    return { canary: canaryFor(canary ?? {}, isValid, status, pair) };
  if (blueGreen && isValid) return { blueGreen };

  const { activeService = "", previewService } = blueGreen ?? {};
  return {
    blueGreen: {
      activeService,
      previewService: previewService === activeService ? undefined : previewService,
      previewReplicaCount: latest.size === latest.sizedFor ? undefined : latest.size,
    },
  };
}

function canaryFor(
  canary: CanaryStrategy,
  isValid: boolean,
  status: RolloutStatus,
  { latest, stable }: Pair,
): CanaryStrategy {
  const { weights } = status.canary ?? {};
  const total = weights && [weights.canary, weights.stable, ...(weights.additional ?? [])];
  const route = {
    // The router still has the Service names that were last confirmed, even if the spec has changed since.
    stableService: weights?.stable.serviceName ?? canary.stableService,
    canaryService: weights?.canary.serviceName ?? canary.canaryService,
    pingPong: weights && (isValid || hasBothPairs(canary)) ? canary.pingPong : undefined,
    trafficRouting: total && { maxTrafficWeight: total.reduce((sum, { weight }) => sum + weight, 0) || 100 },
  };
  if (isValid && stepsHash(canary.steps ?? []) === status.currentStepHash) return { ...canary, ...route };

  const setWeight =
    weights?.canary.weight ?? Math.floor((100 * latest.size) / (latest.size + stable.size || 1));
  const steps = Array.from({ length: (status.currentStepIndex ?? 0) + 1 }, () => ({ setWeight }));
  return { ...route, steps };
}
