import { type ImageBasedUpgrade, isDeleting, type Job, LCA } from "@slipway/resources";
import type { PrecacheProgress, PrepJob, PrepRequest } from "../host/host.ts";
import { JOBS, PREP_STARTED_ANNOTATION } from "./job-manifests.ts";

const DEFAULT_DISK_THRESHOLD_PERCENT = 50;

export type PrepStep =
  | { readonly kind: "start" | "await" | "failed"; readonly job: PrepJob }
  | { readonly kind: "invalid"; readonly cause: string }
  | { readonly kind: "done" };

export function nextPrepStep(jobs: Readonly<Record<PrepJob, Job | undefined>>, startedAt: string): PrepStep {
  for (const job of ["stateroot", "precache"] as const) {
    const found = jobs[job];
    if (found === undefined) return { kind: "start", job };
    const invalid = (why: string): PrepStep => ({ kind: "invalid", cause: `${JOBS[job].title} job ${why}` });
    const has = (type: string): boolean =>
      found.status?.conditions?.some((each) => each.type === type && each.status === "True") ?? false;

    if (isDeleting(found)) return invalid("is being deleted");
    if (found.metadata.annotations?.[PREP_STARTED_ANNOTATION] !== startedAt)
      return invalid("is left from an earlier Prep; go to Idle to remove it");
    if (has("Failed")) return { kind: "failed", job };
    if (!has("Complete")) return { kind: "await", job };
  }
  return { kind: "done" };
}

export function jobProgress(job: PrepJob, namespace: string, progress?: PrecacheProgress): string {
  const { title, name } = JOBS[job];
  const counts = progress
    ? `. total: ${progress.total} (pulled: ${progress.pulled}, failed: ${progress.failed})`
    : "";
  return `${title} job in progress. job-name: ${name}, job-namespace: ${namespace}${counts}`;
}

export function completionText({ metadata }: ImageBasedUpgrade): string {
  return metadata.annotations?.[LCA.manifestWarning] === undefined
    ? "Prep stage completed successfully"
    : "Prep stage completed with extramanifests validation warning. " +
        `Please check the annotation '${LCA.manifestWarning}' for details.`;
}

export function isEnabled({ metadata }: ImageBasedUpgrade, annotation: string): boolean {
  return metadata.annotations?.[annotation] !== "Disabled";
}

/** The options for the host that come from the object's spec and annotations. */
export function prepOptions(
  object: ImageBasedUpgrade,
): Pick<PrepRequest, "hasBackups" | "diskThresholdPercent" | "autoRollback"> {
  const threshold =
    object.metadata.annotations?.[LCA.diskThreshold] ?? String(DEFAULT_DISK_THRESHOLD_PERCENT);
  const cleans = isEnabled(object, LCA.imageCleanup) && /^[-+]?\d+$/.test(threshold);
  return {
    hasBackups: (object.spec?.oadpContent ?? []).length > 0,
    diskThresholdPercent: cleans ? Number(threshold) : undefined,
    autoRollback: {
      initMonitor: isEnabled(object, LCA.rollbackOnInitMonitor),
      initMonitorTimeoutSeconds: object.spec?.autoRollbackOnFailure?.initMonitorTimeoutSeconds ?? 0,
      postRebootConfig: isEnabled(object, LCA.rollbackOnPostRebootConfig),
    },
  };
}
