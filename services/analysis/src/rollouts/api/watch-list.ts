import { isDeepStrictEqual } from "node:util";
import type * as api from "@slipway/api/analysis";
import { sleep } from "@slipway/async";
import { keyOf, refOf, Rollout } from "@slipway/resources";
import { ROLLOUT_INPUTS } from "../observe.ts";
import type { TreeChanges } from "./changes.ts";
import { type QueryPorts, summariesOf } from "./queries.ts";

interface ListWatch {
  /** Empty for all. */
  readonly namespace: string;
  readonly signal: AbortSignal;
}

const REST_MS = 250;
/**
 * No event reports a change of freshness or scope, or any change while the bus is stale, so every Rollout is polled.
 */
const LOOK_AT_ALL_MS = 10_000;
const PART_SIZE = 250;

/** Reads only the Rollouts that changed. A slow caller skips versions, so nothing is buffered for it. */
export async function* watchList(
  { namespace, signal }: ListWatch,
  changes: TreeChanges,
  ports: QueryPorts,
): AsyncGenerator<api.WatchRolloutsResponse> {
  const { cluster } = ports;
  const sent = new Map<string, api.Rollout>();
  const touched = new Set<string>();
  let lookedAtAll = -Infinity;

  async function due(): Promise<{ keys: string[]; found: Rollout[] }> {
    const isTime = performance.now() - lookedAtAll >= LOOK_AT_ALL_MS;
    if (!isTime && !cluster.isFresh(ROLLOUT_INPUTS)) return { keys: [], found: [] };
    const keys = [...touched];
    touched.clear();
    if (!isTime) {
      const found = await Promise.all(keys.map((key) => cluster.get(Rollout, refOf(key))));
      return { keys, found: found.filter((rollout) => rollout !== undefined) };
    }
    lookedAtAll = performance.now();
    return { keys: [...sent.keys()], found: await cluster.list(Rollout, { namespace }) };
  }

  const unsubscribe = changes.onAny((key) => {
    if (namespace === "" || refOf(key).namespace === namespace) touched.add(key);
  });
  try {
    for (let synced = false; !signal.aborted; synced = true) {
      const { keys, found } = await due();
      for (let from = 0; from < found.length; from += PART_SIZE) {
        // Reconciling must not wait for a long list.
        await new Promise(setImmediate);
        const summaries = await summariesOf(found.slice(from, from + PART_SIZE), namespace, ports);
        const rollouts = summaries.filter((each) => !isDeepStrictEqual(each, sent.get(keyOf(each))));
        for (const each of rollouts) sent.set(keyOf(each), each);
        if (rollouts.length > 0) yield { rollouts, deleted: [], synced };
      }
      const present = new Set(found.map(({ metadata }) => keyOf(metadata)));
      const deleted = keys.filter((key) => !present.has(key) && sent.delete(key));
      if (deleted.length > 0 || !synced) yield { rollouts: [], deleted, synced: true };
      await sleep(REST_MS, signal);
    }
  } finally {
    unsubscribe();
  }
}
