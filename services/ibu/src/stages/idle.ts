import { messageOf } from "@slipway/async";
import { unlessNotFound } from "@slipway/kube";
import { ConfigMap, type ImageBasedUpgrade, isDeleting, Job, LCA, Pod } from "@slipway/resources";
import { type PrepJob, Refusal } from "../host/host.ts";
import type { Turn } from "../reconciler/pass.ts";
import { type Report, REQUEUE, waiting } from "../reconciler/report.ts";
import { cleaningOf, conditionsOf } from "../transitions/index.ts";
import type { Equipment } from "./equipment.ts";
import { unlessHealthy } from "./health.ts";
import { untilHookEnds } from "./hooks.ts";
import { JOBS } from "./job-manifests.ts";
import { deleteVerifications } from "./verification.ts";

const ASK_FOR_HELP = `Perform cleanup manually then add '${LCA.manualCleanupDone}' annotation to ibu CR to transition back to Idle`;

/** Undefined when there is nothing to do, or a failed cleanup is waiting for the user. */
export function cleanupDue(object: ImageBasedUpgrade): "Aborting" | "Finalizing" | undefined {
  const cleaning = cleaningOf(conditionsOf(object));
  if (cleaning !== "AbortFailed" && cleaning !== "FinalizeFailed") return cleaning;
  if (object.metadata.annotations?.[LCA.manualCleanupDone] === undefined) return undefined;
  return cleaning === "AbortFailed" ? "Aborting" : "Finalizing";
}

export async function idle(turn: Turn, equipment: Equipment): Promise<Report> {
  const due = cleanupDue(turn.object);
  if (due === undefined) return { kind: "unchanged", requeueMs: REQUEUE.long };
  const isConfirmed = due !== cleaningOf(conditionsOf(turn.object));
  if (isConfirmed) await turn.report({ kind: "progress", message: due });
  await turn.annotate({ [LCA.manualCleanupDone]: undefined, [LCA.manifestWarning]: undefined });

  if (due === "Finalizing") {
    const unhealthy = await unlessHealthy(equipment, "stabilize before finalize (idle) stage can continue");
    if (unhealthy) return unhealthy;
  }
  // A Job that still ran would put back what is about to be removed.
  const stopped = [await stopJob("stateroot", equipment), await stopJob("precache", equipment)];
  if (stopped.includes(false)) return waiting(`${due}: waiting for Prep's Jobs to stop`, REQUEUE.immediate);
  await equipment.client.delete(ConfigMap, { namespace: equipment.namespace, name: JOBS.precache.name });
  await deleteVerifications(turn, equipment);

  const { boot, record } = turn;
  if (boot instanceof Refusal) return { kind: "done" };
  if (due === "Aborting" && boot.stateroot === record?.to && !isConfirmed) {
    const risk = `stateroot ${record.to} is booted though its upgrade never completed, and cleaning up would remove ${record.from}, the way back`;
    return {
      kind: "failed",
      cause: `${risk}. Boot ${record.from} first, unless you mean to stay. ${ASK_FOR_HELP}`,
    };
  }
  return cleanHost(due, equipment);
}

async function cleanHost(due: string, equipment: Equipment): Promise<Report> {
  const { host } = equipment;
  const failures: string[] = [];
  const note = (error: unknown): undefined => void failures.push(messageOf(error));
  const unfinished = await untilHookEnds(equipment, "cleanup", {}, due).catch(note);
  if (unfinished) return unfinished;
  // An abort can overtake the reboot, and then the report of an uncontrolled rollback is still there.
  await host.removeSaved().catch(note);
  await host.cleanUp().catch(note);
  return failures.length === 0
    ? { kind: "done" }
    : { kind: "failed", cause: `${failures.join("; ")}. ${ASK_FOR_HELP}` };
}

/** True once the Job and its pods are gone. */
async function stopJob(job: PrepJob, { client, namespace }: Equipment): Promise<boolean> {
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
