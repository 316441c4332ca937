import { LCA, timestamp } from "@slipway/resources";
import { TerminalError } from "../host/host.ts";
import { applyManifests } from "../manifests/cluster.ts";
import { readExported, removeExported } from "../manifests/files.ts";
import { type Report, REQUEUE, waiting } from "../upgrades/report.ts";
import type { StageContext, StagePorts } from "./handler.ts";
import { waitForHealth } from "./health.ts";
import { waitForHook } from "./hooks.ts";
import { isEnabled } from "./prep-plan.ts";
import { verify } from "./verification.ts";

/** Returns undefined once the step is done. */
type Step = (context: StageContext, ports: StagePorts) => Promise<Report | undefined>;

/** Run in order. The text goes before the error of a step that fails. */
const STEPS: readonly (readonly [errorPrefix: string, step: Step])[] = [
  ["health check failure", (_turn, ports) => waitForHealth(ports, "stabilize", { cluster: false })],
  ["failure applying config manifests", applyExported],
  ["restore failure", restore],
  ["health check failure", (_turn, ports) => waitForHealth(ports, "fully stabilize")],
  ["verification failure", verify],
];

export async function afterPivot(context: StageContext, ports: StagePorts): Promise<Report> {
  const { object, report } = context;
  const { host } = ports;
  await report({ kind: "phase", phase: "PostPivot" });
  const expiry = object.status?.rollbackAvailabilityExpiration ? undefined : await host.rollbackExpiry();
  if (expiry) await report({ kind: "expiry", at: timestamp(expiry.getTime()) });

  for (const [errorPrefix, step] of STEPS) {
    try {
      const unfinished = await step(context, ports);
      if (unfinished) return unfinished;
    } catch (error) {
      if (!(error instanceof TerminalError)) throw error;
      const cause = `${errorPrefix}: ${error.message}`;
      if (!isEnabled(object, LCA.rollbackOnUpgradeCompletion)) return { kind: "failed", cause };
      // Roll back before the status is written, because a failed stage is never run again.
      await host.rollBackAutomatically(`Rollback due to ${cause}`);
      return { kind: "failed", cause: `Rollback due to ${cause}` };
    }
  }
  // If the default has changed, the init monitor has begun a rollback but has not rebooted yet.
  const [next] = await host.deployments();
  if (next?.stateroot !== (await host.boot()).stateroot) {
    await host.reboot();
    return waiting("Rebooting, because the default deployment is no longer the booted one", REQUEUE.medium);
  }
  // An error is retried, because a monitor or a boot counter that stayed would undo the completed upgrade.
  await host.stopAutoRollback();
  return { kind: "done" };
}

async function applyExported({ report }: StageContext, { client, host }: StagePorts): Promise<undefined> {
  const { stateroot } = await host.boot();
  const manifests = await readExported(host, stateroot);
  if (manifests.length === 0) return;
  await report({ kind: "progress", message: "Applying Config Manifests" });
  await applyManifests(client, manifests);
  await removeExported(host, stateroot);
}

async function restore({ object }: StageContext, ports: StagePorts): Promise<Report | undefined> {
  const { oadpContent = [] } = object.spec ?? {};
  if (oadpContent.length === 0) return undefined;
  return waitForHook(ports, "restore", { oadpContent }, "Restoring Application Data");
}
