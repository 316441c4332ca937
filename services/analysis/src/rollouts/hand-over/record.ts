// A hand-over is recorded on the Deployment, because the record must outlive the Rollout.
import { Deployment, type Rollout } from "@slipway/resources";

/** On a Rollout with a `workloadRef`, whose one replica nobody chose. */
export const REPLICAS_DEFAULTED = "slipway/replicas-defaulted";
/** On the Deployment: the most replicas that it had before it was scaled down. */
export const REPLICAS_TO_RESTORE = "slipway/replicas-to-restore";
/** On the Deployment: the UID of the Rollout that has taken over in full. */
export const REPLACED_BY = "slipway/replaced-by";

/** The name of the Deployment that the Rollout asks to have scaled down, if any. */
export function replacedDeployment({ spec: { workloadRef } }: Rollout): string | undefined {
  const isAsked = workloadRef?.scaleDown === "onsuccess" || workloadRef?.scaleDown === "progressively";
  return isAsked && workloadRef.kind === Deployment.kind ? workloadRef.name : undefined;
}

export function isScaledDown({ metadata }: Deployment): boolean {
  return metadata.annotations?.[REPLICAS_TO_RESTORE] !== undefined;
}

export function sizeOf({ spec }: Deployment): number {
  return spec.replicas ?? 1;
}

/** The size that the Deployment would have without the Rollout. */
export function fullSizeOf(deployment: Deployment): number {
  const recorded = deployment.metadata.annotations?.[REPLICAS_TO_RESTORE] ?? "";
  return Math.max(/^\d{1,9}$/.test(recorded) ? Number(recorded) : 0, sizeOf(deployment));
}
