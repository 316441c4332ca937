import { randomUUID } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { headOf } from "@slipway/http";
import { unlessNotFound } from "@slipway/kube";
import { ClusterConfig, KARGO, namespaceOf, ProjectConfig, Warehouse } from "@slipway/resources";
import type { Offload } from "@slipway/workers/task";
import pLimit from "p-limit";
import type { StagesContext } from "../context.ts";
import { limitMessage } from "../model/offload-once.ts";
import { type Delivery, equalInConstantTime, RequestError, type Selection } from "./delivery.ts";
import { readReceivers, type Receiver } from "../reconcilers/project-configs/receivers.ts";
import { READ_DELIVERY, SELECT_WAREHOUSES } from "./tasks.ts";

const MAX_BODY_BYTES = 2 * 2 ** 20;
const MAX_MESSAGE_LENGTH = 2000;
const PATCHES_AT_ONCE = 4;

/** Returns how many Warehouses it refreshed. Throws a RequestError for what is the sender's fault. */
export async function receive(request: IncomingMessage, context: StagesContext): Promise<number> {
  const { cluster, client, workers, log, signal } = context;
  const url = URL.parse(request.url ?? "", "http://receiver");
  const receiver = url && (await receiverAt(url.pathname, context));
  if (!receiver) throw new RequestError(404, "there is no receiver at this address");
  if (request.method !== "POST") throw new RequestError(405, "a receiver takes only POST");

  const delivery = { headers: request.headersDistinct, query: url.search, body: await bodyOf(request) };
  const selection = await selectionOf(receiver, delivery, context);
  const byProject = new Map<string, Warehouse[]>();
  for (const warehouse of await cluster.list(Warehouse, { namespace: receiver.project })) {
    const own = byProject.get(namespaceOf(warehouse)) ?? [];
    own.push(warehouse);
    byProject.set(namespaceOf(warehouse), own);
  }

  const patch = { metadata: { annotations: { [KARGO.refresh]: randomUUID() } } };
  const limit = pLimit(PATCHES_AT_ONCE);
  // The ClusterConfig's receivers reach every Project, and none waits for another's turn in the workers.
  const refreshes = [...byProject].map(async ([namespace, own]) => {
    const offload = workers.offloadFor({ namespace, name: receiver.name }, signal);
    // Unguarded: a refresh is right whatever else has changed.
    return limit.map(await selected(own, selection, offload), ({ metadata }) =>
      client.patch(Warehouse, metadata, patch, { signal }).catch(unlessNotFound),
    );
  });
  const refreshed = (await Promise.all(refreshes)).flat().length;
  log.info({ project: receiver.project, receiver: receiver.name, refreshed }, "received a webhook");
  return refreshed;
}

/**
 * Statuses in the cache only say where to look, so a wrong guess costs the API server nothing.
 * The Secret decides: changing it closes the old address at once.
 */
async function receiverAt(wanted: string, context: StagesContext): Promise<Receiver | undefined> {
  const isWanted = ({ path = "" }: { readonly path?: string | undefined }): boolean =>
    equalInConstantTime(path, wanted);
  const configs = [...context.cluster.peek(ProjectConfig), ...context.cluster.peek(ClusterConfig)];
  for (const config of configs.filter(({ status }) => status?.webhookReceivers?.some(isWanted))) {
    const receiver = (await readReceivers(config, context)).receivers.find(isWanted);
    if (receiver) return receiver;
  }
  return undefined;
}

async function selectionOf(
  receiver: Receiver,
  delivery: Delivery,
  { workers, signal }: StagesContext,
): Promise<Selection> {
  const offload = workers.offloadFor({ namespace: receiver.project, name: receiver.name }, signal);
  const reading = await offload(READ_DELIVERY, { receiver, delivery, now: Date.now() }).catch(
    (error: unknown) => ({
      status: 422,
      message: limitMessage(error),
    }),
  );
  if ("selection" in reading) return reading.selection;
  throw new RequestError(reading.status, headOf(reading.message, MAX_MESSAGE_LENGTH));
}

async function selected(all: Warehouse[], selection: Selection, offload: Offload): Promise<Warehouse[]> {
  const warehouses = all.map(({ metadata, spec }) => ({ metadata, spec }));
  const names = await offload(SELECT_WAREHOUSES, { selection, warehouses }).then(
    (found) => new Set(found),
    (error: unknown) => void limitMessage(error),
  );
  // A needless refresh does no harm, and a missed one delays a release.
  return all.filter(({ metadata }) => names?.has(metadata.name) ?? true);
}

async function bodyOf(request: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_BODY_BYTES) throw new RequestError(413, "the body is larger than 2 MiB");
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
