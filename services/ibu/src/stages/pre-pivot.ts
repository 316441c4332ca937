import { messageOf } from "@slipway/async";
import type { ImageBasedUpgrade } from "@slipway/resources";
import { Refusal, type UpgradeRecord } from "../host/host.ts";
import { loadManifests } from "../manifests/cluster.ts";
import { exportManifests } from "../manifests/files.ts";
import { entryOf } from "../reconciler/history.ts";
import type { Turn } from "../reconciler/pass.ts";
import { type Report, REQUEUE } from "../reconciler/report.ts";
import { awaitsPivot } from "../reconciler/situation.ts";
import { IN_PROGRESS, markUpgradeFailed } from "../transitions/index.ts";
import type { Equipment } from "./equipment.ts";
import { unlessHealthy } from "./health.ts";
import { backupContent, untilHookEnds } from "./hooks.ts";
import { rebootFor } from "./reboot.ts";
import { checkTemplates, pinTemplates } from "./verification.ts";

const REBOOT_TIMEOUT_MINUTES = 60;

export function isRebootOverdue({ status }: ImageBasedUpgrade, now: number): boolean {
  const askedAt = entryOf(status?.history, "Upgrade")?.phases?.[0]?.completionTime;
  return askedAt !== undefined && now - Date.parse(askedAt) >= REBOOT_TIMEOUT_MINUTES * 60_000;
}

export async function beforePivot(turn: Turn, equipment: Equipment): Promise<Report> {
  const { host, rebootsAsked } = equipment;
  const { record } = turn;
  if (record === undefined) throw new Refusal("no upgrade has been prepared on this host");

  if (!awaitsPivot(turn)) {
    const unfinished = await exportAll(turn, record, equipment);
    if (unfinished) return unfinished;
    rebootsAsked.delete("upgrade");
  } else if (isRebootOverdue(turn.object, Date.now())) {
    return standDown(record, equipment, `the node has not rebooted within ${REBOOT_TIMEOUT_MINUTES} minutes`);
  }
  if (rebootsAsked.has("upgrade")) return { kind: "unchanged", requeueMs: REQUEUE.medium };

  await turn.report({ kind: "progress", message: IN_PROGRESS });
  const object = await turn.report({ kind: "phaseDone" });
  // First, or a restart of this service would take the second file for the sign of a rollback.
  await host.recordPivot();
  await host.save(record.to, object);
  await host.save(record.from, markUpgradeFailed(object, "Uncontrolled rollback", new Date()));
  await host.makeDefault(record.to);
  try {
    await rebootFor("upgrade", object, equipment);
  } catch (error) {
    // The shutdown itself can end the command that asked for it.
    if (turn.signal.aborted) throw error;
    return standDown(record, equipment, `failed to reboot: ${messageOf(error)}`);
  }
  return { kind: "unchanged", requeueMs: REQUEUE.medium };
}

async function exportAll(
  turn: Turn,
  { to }: UpgradeRecord,
  equipment: Equipment,
): Promise<Report | undefined> {
  const { object, report } = turn;
  await report({ kind: "phase", phase: "PrePivot" });
  const unhealthy = await unlessHealthy(equipment, "stabilize before Upgrade (pre-pivot) stage can continue");
  if (unhealthy) return unhealthy;
  await checkTemplates(object, equipment);
  const manifests = await loadManifests(equipment.client, object);

  const input = { oadpContent: await backupContent(object, equipment) };
  if (input.oadpContent.length > 0) {
    const backingUp = await untilHookEnds(
      equipment,
      "backup",
      input,
      "Backup of Application Data is in progress",
    );
    if (backingUp) return backingUp;
  }
  const exporting = await untilHookEnds(equipment, "export", input, "Exporting Application Configuration");
  if (exporting) return exporting;
  await report({ kind: "progress", message: "Exporting Policy and Config Manifests" });
  await exportManifests(equipment.host, to, manifests);
  await pinTemplates(object, to, equipment.host);
  return undefined;
}

/** A failed Upgrade must not happen after all at the next reboot. */
async function standDown({ from }: UpgradeRecord, { host }: Equipment, cause: string): Promise<Report> {
  await host.makeDefault(from);
  await host.removeSaved();
  return { kind: "failed", cause };
}
