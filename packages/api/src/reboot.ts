// The services run on the node that they upgrade, so only a client can tell a user that it is rebooting.
import type { Upgrade } from "./gen/slipway/ibu/v1/upgrades.ts";

const LIMIT_MINUTES = 15;

/** For this long, a lost connection is put down to an expected reboot. */
export const REBOOT_LIMIT_MS = LIMIT_MINUTES * 60_000;
export const REBOOTING = "the node is rebooting";
export const REBOOT_OVERDUE = `the node has not come back within ${LIMIT_MINUTES} minutes`;

/** A watch may not see the last status before the reboot, so this holds for the whole of the stage. */
export function mayReboot({ stage, state }: Pick<Upgrade, "stage" | "state">): boolean {
  return ["Upgrade", "Rollback"].includes(stage) && ["Pending", "Running"].includes(state);
}
