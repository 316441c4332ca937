import { messageOf } from "@slipway/async";
import type { Turn } from "../reconciler/pass.ts";
import { type Report, REQUEUE } from "../reconciler/report.ts";
import type { Equipment } from "./equipment.ts";
import { rebootFor } from "./reboot.ts";

export async function rollback({ afterPivot, report, signal }: Turn, equipment: Equipment): Promise<Report> {
  const { host, rebootsAsked } = equipment;
  if (!afterPivot) return { kind: "done" };
  if (rebootsAsked.has("rollback")) return { kind: "unchanged", requeueMs: REQUEUE.medium };

  await report({ kind: "expiry", at: undefined });
  const object = await report({ kind: "progress", message: "Completing rollback" });
  try {
    const stateroot = await host.rollbackStateroot();
    // First, so that a power cut in between is not reported as an uncontrolled rollback.
    await host.save(stateroot, object);
    await host.makeDefault(stateroot);
    await rebootFor("rollback", object, equipment);
  } catch (error) {
    if (signal.aborted) throw error;
    return { kind: "failed", cause: messageOf(error) };
  }
  return { kind: "unchanged", requeueMs: REQUEUE.medium };
}
