import { messageOf } from "@slipway/async";
import { isConflict } from "@slipway/kube";
import type { ImageBasedUpgrade } from "@slipway/resources";
import type { Outcome, Pass } from "@slipway/runtime";
import { TerminalError } from "../host/host.ts";
import { type HostState, isAfterPivot } from "../host/state.ts";
import type { StageContext } from "../stages/handler.ts";
import { cleanupStateOf, conditionsOf, desiredStage } from "../transitions/index.ts";
import { withAnnotations, withReports } from "./annotations.ts";
import type { UpgradePorts } from "./ports.ts";
import type { Observed } from "./observe.ts";
import type { Restore, RunStage, UpgradeEffect } from "./plan.ts";
import { type Report, requeueOf, withReport } from "./report.ts";

export async function apply(
  effect: UpgradeEffect,
  pass: Pass,
  ports: UpgradePorts,
): Promise<Outcome<Observed>> {
  switch (effect.kind) {
    case "create":
      return { reply: { object: await ports.upgrades.create(undefined, pass.signal) } };
    case "restore":
      return { reply: { object: await restore(effect, pass, ports), saved: undefined, lastSeen: undefined } };
    case "writeStatus": {
      const { stored, wanted, host } = effect;
      pass.log.info(
        { resourceVersion: stored.metadata.resourceVersion, stage: desiredStage(stored) },
        "loaded",
      );
      return { reply: { step: "statusWritten", object: await write(stored, wanted, host, pass, ports) } };
    }
    case "runStage":
      return { reply: { step: "finished", requeueMs: await runStage(effect, pass, ports) } };
  }
}

async function write(
  stored: ImageBasedUpgrade,
  wanted: ImageBasedUpgrade,
  host: HostState,
  { signal }: Pass,
  { upgrades, store, facts }: UpgradePorts,
): Promise<ImageBasedUpgrade> {
  const reported = { ...(await facts.read(host)), host, lastSeen: await store.lastSeen(host) };
  const written = await upgrades.write(stored, withReports(wanted, reported, Date.now()), signal);
  await store.remember(written, host);
  return written;
}

async function restore(
  { copy, after, stored, host, makeDefault }: Restore,
  pass: Pass,
  ports: UpgradePorts,
): Promise<ImageBasedUpgrade> {
  if (stored !== undefined) await ports.upgrades.remove(stored, pass.signal);
  const created = await ports.upgrades.create(copy, pass.signal);
  const restored = await write(created, { ...created, status: copy.status ?? {} }, host, pass, ports);
  if (makeDefault !== undefined) await ports.host.makeDefault(makeDefault);
  // Last, so that a restore that is interrupted is repeated.
  if (after === "a reboot") await ports.host.removeSaved();
  pass.log.info({ after }, "restored the object");
  return restored;
}

/** Runs the stage's handler, and stores what it reports. Returns the requeue delay, if any. */
async function runStage(
  { stage, stored, host }: RunStage,
  pass: Pass,
  ports: UpgradePorts,
): Promise<number | undefined> {
  const { log, signal } = pass;
  const afterPivot = isAfterPivot(host, stored);
  let object = stored;

  const update = async (wanted: ImageBasedUpgrade): Promise<ImageBasedUpgrade> =>
    (object = await write(object, wanted, host, pass, ports));
  const report: StageContext["report"] = (each) =>
    update(withReport(object, stage, each, afterPivot, Date.now()));
  const annotate: StageContext["annotate"] = async (changes) => {
    await update(withAnnotations(object, changes));
  };

  let result: Report;
  try {
    result = await ports.handlers[stage]({ ...host, afterPivot, object, log, signal, report, annotate });
  } catch (error) {
    if (signal.aborted || isConflict(error)) throw error;
    if (!(error instanceof TerminalError)) {
      // Reporting progress would restart a failed cleanup, which must wait for the user.
      if (!cleanupStateOf(conditionsOf(object))?.endsWith("Failed"))
        await report({ kind: "progress", message: `Retrying after an error: ${messageOf(error)}` }).catch(
          (second: unknown) => log.warn({ cause: messageOf(second) }, "cannot write the status"),
        );
      throw error;
    }
    result = { kind: "failed", cause: error.message };
  }
  await report(result);
  return requeueOf(stage, result);
}
