import { messageOf } from "@slipway/async";
import { type Report, REQUEUE } from "../upgrades/report.ts";
import type { StageContext, StagePorts } from "./handler.ts";
import { rebootFor } from "./reboot.ts";

export async function rollback(
  { afterPivot, report, signal }: StageContext,
  ports: StagePorts,
): Promise<Report> {
  const { host, requestedReboots } = ports;
  if (!afterPivot) return { kind: "done" };
  if (requestedReboots.has("rollback")) return { kind: "unchanged", requeueMs: REQUEUE.medium };

  await report({ kind: "expiry", at: undefined });
  const object = await report({ kind: "progress", message: "Completing rollback" });
  try {
    const stateroot = await host.rollbackStateroot();
    // Save before changing the default, so that a power cut in between is not reported as an uncontrolled rollback.
    await host.save(stateroot, object);
    await host.makeDefault(stateroot);
    await rebootFor("rollback", object, ports);
  } catch (error) {
    if (signal.aborted) throw error;
    return { kind: "failed", cause: messageOf(error) };
  }
  return { kind: "unchanged", requeueMs: REQUEUE.medium };
}
