import { Pod, REMOTE_KINDS } from "@slipway/resources";
import type { NatsConnection } from "nats";
import { jetStreamOptions } from "./replay.ts";
import { clusterOfStream, streamOf } from "./subjects.ts";

/** Removes all that the bus holds of the remote clusters that are not wanted, whoever published it. */
export async function purgeClusters(
  nats: NatsConnection,
  isWanted: (cluster: string) => boolean,
): Promise<void> {
  const { streams } = await nats.jetstreamManager(jetStreamOptions(nats));
  const names: string[] = [];
  for await (const name of streams.names()) names.push(name);
  for (const name of names) {
    const cluster = clusterOfStream(name);
    const isRemote = cluster !== "" && REMOTE_KINDS.some((kind) => streamOf({ cluster, kind }) === name);
    // Earlier releases published every pod of each cluster, and nothing would ever empty those streams.
    const isRetired = name === streamOf({ cluster, kind: Pod });
    if (isRetired || (isRemote && !isWanted(cluster))) await streams.delete(name);
  }
}
