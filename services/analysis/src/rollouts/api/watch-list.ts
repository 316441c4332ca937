import { isDeepStrictEqual } from "node:util";
import type * as api from "@slipway/api/analysis";
import { keyOf, refOf, Rollout } from "@slipway/resources";
import { turnToSend, type Watched } from "@slipway/service";
import { ROLLOUT_INPUTS } from "../observe.ts";
import type { TreeChanges } from "./changes.ts";
import { type QueryPorts, summariesOf } from "./queries.ts";

/** By key. A summary that has not changed stays the same object. */
export type Summaries = ReadonlyMap<string, api.Rollout>;

/**
 * No event reports a change of freshness or scope, or any change while the bus is stale, so every Rollout is polled.
 */
const LOOK_AT_ALL_MS = 10_000;
const PART_SIZE = 250;

/** The Rollouts of a namespace, or of all if it is empty. Only those that changed are read again. */
export function watchedList(namespace: string, changes: TreeChanges, ports: QueryPorts): Watched<Summaries> {
  const { cluster } = ports;
  const touched = new Set<string>();
  let summaries: Summaries = new Map();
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
    return { keys: [...summaries.keys()], found: await cluster.list(Rollout, { namespace }) };
  }

  return {
    onChange: (listener) =>
      changes.onAny((key) => {
        if (namespace !== "" && refOf(key).namespace !== namespace) return;
        touched.add(key);
        listener();
      }),

    async read() {
      const { keys, found } = await due();
      if (keys.length + found.length === 0) return summaries;
      const next = new Map(summaries);
      for (const key of keys) next.delete(key);
      for (const part of partsOf(found)) {
        // Reconciling must not wait for a long list.
        await new Promise(setImmediate);
        for (const summary of await summariesOf(part, namespace, ports)) {
          const last = summaries.get(keyOf(summary));
          next.set(keyOf(summary), last && isDeepStrictEqual(last, summary) ? last : summary);
        }
      }
      return (summaries = next);
    },
  };
}

/** What one viewer is sent: how each view differs from the last that it got. */
export async function* differences(
  namespace: string,
  views: AsyncIterable<Summaries>,
): AsyncGenerator<api.WatchRolloutsResponse> {
  let sent: Summaries | undefined;
  for await (const view of views) {
    const synced = sent !== undefined;
    for (const rollouts of partsOf(
      [...view].flatMap(([key, each]) => (sent?.get(key) === each ? [] : each)),
    )) {
      await turnToSend(namespace);
      yield { rollouts, deleted: [], synced };
    }
    const deleted = [...(sent?.keys() ?? [])].filter((key) => !view.has(key));
    if (deleted.length > 0 || !synced) yield { rollouts: [], deleted, synced: true };
    sent = view;
  }
}

function* partsOf<T>(items: readonly T[]): Generator<T[]> {
  for (let from = 0; from < items.length; from += PART_SIZE) yield items.slice(from, from + PART_SIZE);
}
