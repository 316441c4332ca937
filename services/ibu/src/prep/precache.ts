import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { messageOf } from "../host/files.ts";
import type { Machine } from "../host/machine.ts";
import { ImageStore } from "./image-store.ts";
import type { Workspace } from "./workspace.ts";

const CONCURRENCY = 10;
const MAX_ATTEMPTS = 5;
const FIRST_RETRY_MS = 250;

export async function precache(machine: Machine, workspace: Workspace, bestEffort: boolean): Promise<void> {
  if (!workspace.hasStateroot()) throw new Error("the stateroot has not been set up");
  const store = new ImageStore(machine);
  // On a host without containers-storage, no runtime would use them.
  const images = (await store.exists()) ? await workspace.images() : [];
  const causes = new Map<string, string>();
  let pulled = 0;

  const serially = pLimit(1);
  const report = (): Promise<void> =>
    serially(() =>
      workspace.writeProgress({
        total: images.length,
        pulled,
        failed: causes.size,
        failed_pulls: [...causes.keys()],
      }),
    );
  await report();

  const limit = pLimit(CONCURRENCY);
  await Promise.all(
    images.map((image) =>
      limit(async () => {
        const cause = await pull(machine, store, image, workspace.nodeAuthFile());
        if (cause === undefined) pulled++;
        else causes.set(image, cause);
        await report();
      }),
    ),
  );
  machine.stopping?.throwIfAborted();

  const missing = [];
  for (const image of causes.keys()) if (!(await store.has(image))) missing.push(image);
  if (missing[0] !== undefined && !bestEffort)
    throw new Error(`failed to precache ${missing.join(", ")}: ${causes.get(missing[0])}`);
}

/** Returns the last error message if every attempt failed. */
async function pull(
  machine: Machine,
  store: ImageStore,
  image: string,
  authFile: string | undefined,
): Promise<string | undefined> {
  for (let attempt = 1; ; attempt++) {
    try {
      await store.pull(image, authFile);
      return undefined;
    } catch (error) {
      const cause = messageOf(error);
      // skopeo has one exit code for every failure, so a missing image shows only in the message.
      if (attempt === MAX_ATTEMPTS || cause.includes("manifest unknown") || machine.stopping?.aborted)
        return cause;
      await sleep(FIRST_RETRY_MS * 2 ** (attempt - 1));
    }
  }
}
