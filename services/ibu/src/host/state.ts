import type { ImageBasedUpgrade } from "@slipway/resources";
import { type Boot, type Host, staterootFor, TerminalError, type UpgradeRecord } from "./host.ts";

export interface HostState {
  /** On a host that ostree did not boot, this is the error with which Prep fails. */
  readonly boot: Boot | TerminalError;
  readonly record: UpgradeRecord | undefined;
}

export async function readHostState(host: Host): Promise<HostState> {
  try {
    return { boot: await host.boot(), record: await host.upgrade() };
  } catch (error) {
    if (error instanceof TerminalError) return { boot: error, record: undefined };
    throw error;
  }
}

/** Whether the node is booted into the upgrade's target. */
export function isAfterPivot({ boot, record }: HostState, { spec }: ImageBasedUpgrade): boolean {
  // The host's record comes first, because a request for Idle may also change the version in the spec.
  const target = record?.to ?? staterootFor(spec?.seedImageRef?.version ?? "");
  return !(boot instanceof TerminalError) && boot.stateroot === target;
}

/** Whether the pivot is prepared, and only the reboot is missing. */
export function awaitsPivot({ boot, record }: HostState): boolean {
  return !(boot instanceof TerminalError) && record?.pivotBootId === boot.id;
}
