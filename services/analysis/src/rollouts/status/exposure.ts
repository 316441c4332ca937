import type { Rollout, RolloutStatus } from "@slipway/resources";
import { blueGreenOf, canaryOf, isRouted, maxWeightOf } from "../spec.ts";

/**
 * How much traffic an aborted revision still gets, by what the traffic service last confirmed. Undefined once it gets
 * none.
 */
export function exposureOf(rollout: Rollout, status: RolloutStatus): string | undefined {
  const { abort, stableRS, replicas = 0, updatedReplicas = 0 } = status;
  if (!abort || stableRS === status.currentPodHash) return undefined;
  const share = (part: number, whole: number): string | undefined =>
    part > 0
      ? `${Number(((100 * part) / whole).toPrecision(3))}% of traffic still goes to the aborted revision`
      : undefined;

  if (blueGreenOf(rollout))
    return share(Number((status.blueGreen?.activeSelector || stableRS) !== stableRS), 1);
  const canary = canaryOf(rollout) ?? {};
  if (!isRouted(rollout)) {
    // Without Services to switch, the abort does not depend on the traffic service.
    const hasPods = updatedReplicas > 0 && Boolean(canary.stableService || canary.canaryService);
    return hasPods ? `${updatedReplicas} of ${replicas} pods still run the aborted revision` : undefined;
  }
  const { weights } = status.canary ?? {};
  const onTrial = (weights ? [weights.canary, weights.stable, ...(weights.additional ?? [])] : [])
    .filter(({ podTemplateHash }) => podTemplateHash !== stableRS)
    .reduce((sum, { weight }) => sum + weight, 0);
  return share(onTrial, maxWeightOf(canary));
}
