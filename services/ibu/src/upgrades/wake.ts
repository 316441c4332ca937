import type { Change } from "@slipway/cluster";
import {
  AnalysisRun,
  IBU_NAME,
  type ImageBasedUpgrade,
  Job,
  keyOf,
  type KubeObject,
  LCA,
} from "@slipway/resources";
import type { Wake } from "@slipway/runtime";
import type { Manager } from "@slipway/service";
import { JOBS } from "../stages/job-manifests.ts";
import { VERIFICATION_LABEL } from "../stages/verification.ts";

export function watchOwnObjects(cluster: Manager["cluster"], namespace: string, wake: Wake): void {
  const wakeIfOwn = ({ object }: Change<KubeObject>): void => {
    if (isOwn(object, namespace)) wake(keyOf({ name: IBU_NAME }));
  };
  cluster.onChange(Job, wakeIfOwn);
  cluster.onChange(AnalysisRun, wakeIfOwn);
}

/** A status write does not wake the reconciler, or a stage that reports progress would run without a pause. */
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
