import type { Change } from "@slipway/cluster";
import { IBU_NAME, type ImageBasedUpgrade, type KubeObject, LCA } from "@slipway/resources";
import { JOBS } from "../stages/job-manifests.ts";
import { VERIFICATION_LABEL } from "../stages/verification.ts";

/** The service's own status writes wake nothing. */
export function wakesOnUpgrade({ object, before, after }: Change<ImageBasedUpgrade>): boolean {
  if (after === undefined) return object.metadata.name === IBU_NAME;
  if (before === undefined) return true;
  const [old, now] = [before.metadata.annotations ?? {}, after.metadata.annotations ?? {}];
  return (
    before.metadata.generation !== after.metadata.generation ||
    LCA.manualCleanupDone in old !== LCA.manualCleanupDone in now ||
    (LCA.triggerReconcile in now && now[LCA.triggerReconcile] !== old[LCA.triggerReconcile])
  );
}

/** Whether this is one of Prep's Jobs, or a verification's run. */
export function isOwn({ kind, metadata }: KubeObject, namespace: string): boolean {
  if (metadata.namespace !== namespace) return false;
  return kind === "Job"
    ? Object.values(JOBS).some(({ name }) => name === metadata.name)
    : metadata.labels?.[VERIFICATION_LABEL] !== undefined;
}
