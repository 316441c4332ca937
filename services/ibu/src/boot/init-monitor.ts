import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../host/files.ts";
import type { Machine } from "../host/machine.ts";
import { readAutoRollbackConfig } from "../host/records.ts";
import { usesBootCounter } from "./counter.ts";
import { rebootFromUnit, rollBackFromUnit } from "./roll-back.ts";

const DEFAULT_TIMEOUT_SECONDS = 1800;
const POLL_MS = 500;
const RETRY_MS = 10_000;
const MAX_FAILURES = 6;

/** As Go prints a duration: `30m0s`. */
export function goDuration(total: number): string {
  const [hours, minutes, seconds] = [Math.floor(total / 3600), Math.floor(total / 60) % 60, total % 60];
  return `${hours > 0 ? `${hours}h` : ""}${total >= 60 ? `${minutes}m` : ""}${seconds}s`;
}

/** Rolls back at the timeout, unless its config file is removed first. The clock is monotonic, because a boot often steps the wall clock. */
export async function monitor(machine: Machine): Promise<void> {
  const startedAt = performance.now();
  for (let failures = 0; ;) {
    const config = await readAutoRollbackConfig(machine);
    if (!config?.monitor_enabled) return;

    const timeout = config.monitor_timeout > 0 ? config.monitor_timeout : DEFAULT_TIMEOUT_SECONDS;
    if (performance.now() - startedAt < timeout * 1000) {
      await sleep(POLL_MS);
      continue;
    }
    try {
      return await rollBackFromUnit(
        machine,
        `Rollback due to LCA Init Monitor timeout, after ${goDuration(timeout)}`,
      );
    } catch (error) {
      console.error(`cannot roll back yet: ${messageOf(error)}`);
      // ostree may never succeed, on a full disk for one. Each reboot brings the bootloader's fallback nearer.
      if (++failures >= MAX_FAILURES && usesBootCounter(machine)) return rebootFromUnit(machine);
      await sleep(RETRY_MS);
    }
  }
}
