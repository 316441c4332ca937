import { messageOf } from "@slipway/async";
import { IBU_NAME, type ImageBasedUpgrade, refOf } from "@slipway/resources";
import type { Pass } from "@slipway/runtime";
import { type HostState, readHostState } from "../host/state.ts";
import type { UpgradePorts } from "./ports.ts";
import { REQUEUE } from "./report.ts";

export type Observed = Loaded | Finished;

interface Loaded {
  readonly step: "loaded" | "statusWritten";
  readonly host: HostState;
  readonly object: ImageBasedUpgrade | undefined;
  readonly saved: ImageBasedUpgrade | undefined;
  readonly lastSeen: ImageBasedUpgrade | undefined;
}

/** The running stage has had its pass, or the object could not be read. */
interface Finished {
  readonly step: "finished";
  readonly requeueMs: number | undefined;
}

export async function observe(
  { key, log, signal }: Pass,
  { upgrades, store, host }: UpgradePorts,
): Promise<Observed | undefined> {
  const { name } = refOf(key);
  if (name !== IBU_NAME) {
    log.error({ name }, `ignoring an ImageBasedUpgrade that is not named ${IBU_NAME}`);
    return undefined;
  }
  log.info("pass started");
  let object: ImageBasedUpgrade | undefined;
  try {
    object = await upgrades.get(signal);
  } catch (error) {
    log.error({ cause: messageOf(error), requeueMs: REQUEUE.short }, "cannot read the object");
    return { step: "finished", requeueMs: REQUEUE.short };
  }
  const state = await readHostState(host);
  const [saved, lastSeen] = [await store.saved(state), await store.lastSeen(state)];
  return { step: "loaded", host: state, object, saved, lastSeen };
}
