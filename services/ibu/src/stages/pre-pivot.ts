import { messageOf } from "@slipway/async";
import type { ImageBasedUpgrade } from "@slipway/resources";
import { TerminalError, UNCONTROLLED_ROLLBACK, type UpgradeRecord } from "../host/host.ts";
import { loadManifests } from "../manifests/cluster.ts";
import { exportManifests } from "../manifests/files.ts";
import { entryOf } from "../upgrades/history.ts";
import { type Report, REQUEUE } from "../upgrades/report.ts";
import { awaitsPivot } from "../host/state.ts";
import { IN_PROGRESS, markUpgradeFailed } from "../transitions/index.ts";
import type { StageContext, StagePorts } from "./handler.ts";
import { waitForHealth } from "./health.ts";
import { backupContent, waitForHook } from "./hooks.ts";
import { rebootFor } from "./reboot.ts";
import { checkTemplates, pinTemplates } from "./verification.ts";

const REBOOT_TIMEOUT_MINUTES = 60;

function isRebootOverdue({ status }: ImageBasedUpgrade, now: number): boolean {
  const requestedAt = entryOf(status?.history, "Upgrade")?.phases?.[0]?.completionTime;
  return requestedAt !== undefined && now - Date.parse(requestedAt) >= REBOOT_TIMEOUT_MINUTES * 60_000;
}

export async function beforePivot(context: StageContext, ports: StagePorts): Promise<Report> {
  const { requestedReboots } = ports;
  const { record } = context;
  if (record === undefined) throw new TerminalError("no upgrade has been prepared on this host");

  if (!awaitsPivot(context)) {
    const unfinished = await exportAll(context, record, ports);
    if (unfinished) return unfinished;
    requestedReboots.delete("upgrade");
  } else if (isRebootOverdue(context.object, Date.now())) {
    return cancelPivot(record, ports, `the node has not rebooted within ${REBOOT_TIMEOUT_MINUTES} minutes`);
  }
  if (requestedReboots.has("upgrade")) return { kind: "unchanged", requeueMs: REQUEUE.medium };

  await context.report({ kind: "progress", message: IN_PROGRESS });
  let object: ImageBasedUpgrade;
  try {
    object = await pivot(context, record, ports);
  } catch (error) {
    if (!(error instanceof TerminalError)) throw error;
    return cancelPivot(record, ports, error.message);
  }
  try {
    await rebootFor("upgrade", object, ports);
  } catch (error) {
    // The shutdown itself can end the command that asked for it.
    if (context.signal.aborted) throw error;
    return cancelPivot(record, ports, `failed to reboot: ${messageOf(error)}`);
  }
  return { kind: "unchanged", requeueMs: REQUEUE.medium };
}

/** Returns the object as the new stateroot will restore it. */
async function pivot(
  { report }: StageContext,
  { from, to }: UpgradeRecord,
  { host }: StagePorts,
): Promise<ImageBasedUpgrade> {
  await host.preparePivot();
  const object = await report({ kind: "phaseDone" });
  // Record the pivot first. Otherwise a restarted service would restore the old stateroot's copy, and report a rollback.
  await host.recordPivot();
  await host.save(to, object);
  await host.save(from, markUpgradeFailed(object, UNCONTROLLED_ROLLBACK, Date.now()));
  await host.pivot();
  return object;
}

async function exportAll(
  context: StageContext,
  { to }: UpgradeRecord,
  ports: StagePorts,
): Promise<Report | undefined> {
  const { object, report } = context;
  await report({ kind: "phase", phase: "PrePivot" });
  const unhealthy = await waitForHealth(ports, "stabilize before Upgrade (pre-pivot) stage can continue");
  if (unhealthy) return unhealthy;
  await checkTemplates(object, ports);
  const manifests = await loadManifests(ports.client, object);

  const input = { oadpContent: await backupContent(object, ports) };
  if (input.oadpContent.length > 0) {
    const backingUp = await waitForHook(ports, "backup", input, "Backup of Application Data is in progress");
    if (backingUp) return backingUp;
  }
  const exporting = await waitForHook(ports, "export", input, "Exporting Application Configuration");
  if (exporting) return exporting;
  await report({ kind: "progress", message: "Exporting Policy and Config Manifests" });
  await exportManifests(ports.host, to, manifests);
  await pinTemplates(object, to, ports.host);
  return undefined;
}

/** Restores the old default, so that the next reboot does not enter an Upgrade that has failed. */
async function cancelPivot({ from }: UpgradeRecord, { host }: StagePorts, cause: string): Promise<Report> {
  await host.makeDefault(from);
  await host.removeSaved();
  return { kind: "failed", cause };
}
