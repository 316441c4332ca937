import { randomUUID } from "node:crypto";
import { unlessNotFound } from "@slipway/kube";
import { KARGO, namespaceOf, Promotion, Warehouse } from "@slipway/resources";
import type { Offload } from "@slipway/workers/task";
import pLimit from "p-limit";
import type { StagesContext } from "../context.ts";
import { limitMessage } from "../model/offload-once.ts";
import type { Receiver } from "../reconcilers/project-configs/receivers.ts";
import type { WarehouseSelection } from "./delivery.ts";
import { locationOf } from "./location.ts";
import { SELECT_WAREHOUSES } from "./tasks.ts";
import { awaitedPullRequests } from "./waiting.ts";

const PATCHES_AT_ONCE = 4;

/** Returns how many it refreshed. */
export async function refreshWarehouses(
  selection: WarehouseSelection,
  receiver: Receiver,
  { cluster, client, workers, signal }: StagesContext,
): Promise<number> {
  const byProject = new Map<string, Warehouse[]>();
  for (const warehouse of await cluster.list(Warehouse, { namespace: receiver.project })) {
    const own = byProject.get(namespaceOf(warehouse)) ?? [];
    own.push(warehouse);
    byProject.set(namespaceOf(warehouse), own);
  }

  const limit = pLimit(PATCHES_AT_ONCE);
  // The ClusterConfig's receivers reach every Project, and none waits for another's turn in the workers.
  const refreshes = [...byProject].map(async ([namespace, own]) => {
    const offload = workers.offloadFor({ namespace, name: receiver.name }, signal);
    return limit.map(await selected(own, selection, offload), ({ metadata }) =>
      client.patch(Warehouse, metadata, refreshPatch(), { signal }).catch(unlessNotFound),
    );
  });
  return (await Promise.all(refreshes)).flat().length;
}

/** Wakes the Promotions that wait for a pull request, and returns how many. Each asks the host what became of it. */
export async function refreshPromotions(
  urls: readonly string[],
  receiver: Receiver,
  { cluster, client, signal }: StagesContext,
): Promise<number> {
  const ended = new Set(urls.map(locationOf));
  const waiting = (await cluster.list(Promotion, { namespace: receiver.project })).filter((promotion) =>
    awaitedPullRequests(promotion).some((location) => ended.has(location)),
  );
  await pLimit(PATCHES_AT_ONCE).map(waiting, ({ metadata }) =>
    client.patch(Promotion, metadata, refreshPatch(), { signal }).catch(unlessNotFound),
  );
  return waiting.length;
}

/** It has no resourceVersion, because a refresh is right whatever else has changed. */
function refreshPatch(): { metadata: { annotations: Record<string, string> } } {
  return { metadata: { annotations: { [KARGO.refresh]: randomUUID() } } };
}

async function selected(
  all: Warehouse[],
  selection: WarehouseSelection,
  offload: Offload,
): Promise<Warehouse[]> {
  const warehouses = all.map(({ metadata, spec }) => ({ metadata, spec }));
  const names = await offload(SELECT_WAREHOUSES, { selection, warehouses }).then(
    (found) => new Set(found),
    (error: unknown) => void limitMessage(error),
  );
  // A needless refresh does no harm, and a missed one delays a release.
  return all.filter(({ metadata }) => names?.has(metadata.name) ?? true);
}
