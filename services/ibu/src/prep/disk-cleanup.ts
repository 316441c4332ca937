import { messageOf } from "../host/files.ts";
import type { Machine } from "../host/machine.ts";
import { ImageStore, type StoredImage } from "./image-store.ts";

const BATCH_SIZE = 5;

/** Dangling images first, then the oldest. */
export function removalOrder(
  images: readonly StoredImage[],
  inUse: ReadonlySet<string>,
  pinned: readonly string[],
): string[] {
  const isPinned = (name: string): boolean =>
    pinned.some((pattern) =>
      pattern.endsWith("*") ? name.startsWith(pattern.slice(0, -1)) : name === pattern,
    );
  const isNamed = ({ names }: StoredImage): number => Math.sign(names.length);
  const createdAt = ({ created }: StoredImage): number => Date.parse(created) || 0;
  return images
    .filter(({ id, names }) => !inUse.has(id) && !names.some(isPinned))
    .sort((a, b) => isNamed(a) - isNamed(b) || createdAt(a) - createdAt(b))
    .map(({ id }) => id);
}

export async function cleanDisk(machine: Machine, thresholdPercent: number): Promise<void> {
  const { pinned } = machine.config.containerStorage;
  const store = new ImageStore(machine);
  const ids = removalOrder(await store.images(), await store.inUse(), pinned);
  while (ids.length > 0 && (await store.usedPercent()) > thresholdPercent) {
    const inUse = await store.inUse();
    for (const id of ids.splice(0, BATCH_SIZE).filter((each) => !inUse.has(each)))
      await store
        .remove(id)
        .catch((error: unknown) => console.error(`image ${id} stays: ${messageOf(error)}`));
  }
}
