import { messageOf } from "@slipway/async";
import { unlessNotFound } from "@slipway/kube";
import { ConfigMap, type ImageBasedUpgrade, isDeleting, Job, LCA, Pod } from "@slipway/resources";
import { type PrepJob, TerminalError } from "../host/host.ts";
import { type Report, REQUEUE, waiting } from "../upgrades/report.ts";
import { cleanupStateOf, conditionsOf } from "../transitions/index.ts";
import type { StageContext, StagePorts } from "./handler.ts";
import { waitForHealth } from "./health.ts";
import { waitForHook } from "./hooks.ts";
import { JOBS } from "./job-manifests.ts";
import { deleteVerifications } from "./verification.ts";

const MANUAL_CLEANUP_HINT = `Perform cleanup manually then add '${LCA.manualCleanupDone}' annotation to ibu CR to transition back to Idle`;

/** Undefined when there is nothing to do, or a failed cleanup is waiting for the user. */
function cleanupDue(object: ImageBasedUpgrade): "Aborting" | "Finalizing" | undefined {
  const cleanup = cleanupStateOf(conditionsOf(object));
  if (cleanup !== "AbortFailed" && cleanup !== "FinalizeFailed") return cleanup;
  if (object.metadata.annotations?.[LCA.manualCleanupDone] === undefined) return undefined;
  return cleanup === "AbortFailed" ? "Aborting" : "Finalizing";
}

export async function idle(context: StageContext, ports: StagePorts): Promise<Report> {
  const due = cleanupDue(context.object);
  if (due === undefined) return { kind: "unchanged", requeueMs: REQUEUE.long };
  const isConfirmed = due !== cleanupStateOf(conditionsOf(context.object));
  if (isConfirmed) await context.report({ kind: "progress", message: due });
  await context.annotate({ [LCA.manualCleanupDone]: undefined, [LCA.manifestWarning]: undefined });

  if (due === "Finalizing") {
    const unhealthy = await waitForHealth(ports, "stabilize before finalize (idle) stage can continue");
    if (unhealthy) return unhealthy;
  }
  // A running Job would recreate what the cleanup removes.
  const stopped = [await stopJob("stateroot", ports), await stopJob("precache", ports)];
  if (stopped.includes(false)) return waiting(`${due}: waiting for Prep's Jobs to stop`, REQUEUE.immediate);
  await ports.client.delete(ConfigMap, { namespace: ports.namespace, name: JOBS.precache.name });
  await deleteVerifications(context, ports);

  const { boot, record } = context;
  if (boot instanceof TerminalError) return { kind: "done" };
  if (due === "Aborting" && boot.stateroot === record?.to && !isConfirmed) {
    const risk = `stateroot ${record.to} is booted though its upgrade never completed, and cleaning up would remove ${record.from}, the way back`;
    return {
      kind: "failed",
      cause: `${risk}. Boot ${record.from} first, unless you mean to stay. ${MANUAL_CLEANUP_HINT}`,
    };
  }
  return cleanHost(due, ports);
}

async function cleanHost(due: string, ports: StagePorts): Promise<Report> {
  const { host } = ports;
  const errors: string[] = [];
  const collect = (error: unknown): undefined => void errors.push(messageOf(error));
  const unfinished = await waitForHook(ports, "cleanup", {}, due).catch(collect);
  if (unfinished) return unfinished;
  // An abort just before the reboot leaves a saved object that reports an uncontrolled rollback.
  await host.removeSaved().catch(collect);
  await host.cleanUp().catch(collect);
  return errors.length === 0
    ? { kind: "done" }
    : { kind: "failed", cause: `${errors.join("; ")}. ${MANUAL_CLEANUP_HINT}` };
}

/** True once the Job and its pods are gone. */
async function stopJob(job: PrepJob, { client, namespace }: StagePorts): Promise<boolean> {
  const { name, finalizer } = JOBS[job];
  const found = await client.get(Job, { namespace, name });
  const pods = await client.list(Pod, { namespace, labelSelector: `job-name=${name}` });
  if (found === undefined) return pods.length === 0;

  const { finalizers = [], resourceVersion } = found.metadata;
  if (!isDeleting(found)) {
    await client.delete(Job, found.metadata, { propagationPolicy: "Foreground" });
  } else if (pods.length === 0 && finalizers.includes(finalizer)) {
    const metadata = { resourceVersion, finalizers: finalizers.filter((each) => each !== finalizer) };
    await client.patch(Job, found.metadata, { metadata }).catch(unlessNotFound);
  }
  return false;
}
