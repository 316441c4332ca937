import { randomUUID } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { unlessNotFound } from "@slipway/kube";
import { ClusterConfig, KARGO, ProjectConfig, Warehouse } from "@slipway/resources";
import pLimit from "p-limit";
import type { StagesContext } from "../context.ts";
import { type Delivery, equalInConstantTime, RequestError, type Selection } from "./delivery.ts";
import { fromDockerHub } from "./docker-hub.ts";
import { fromAnySender } from "./generic.ts";
import { fromGitHub } from "./github.ts";
import { readReceivers, type Receiver } from "../reconcilers/project-configs/receivers.ts";

const MAX_BODY_BYTES = 2 * 2 ** 20;
const PATCHES_AT_ONCE = 4;

/** Returns how many Warehouses it refreshed. Throws a RequestError for what is the sender's fault. */
export async function receive(request: IncomingMessage, context: StagesContext): Promise<number> {
  const { cluster, client, log, signal } = context;
  const url = URL.parse(request.url ?? "", "http://receiver");
  const receiver = url && (await receiverAt(url.pathname, context));
  if (!receiver) throw new RequestError(404, "there is no receiver at this address");
  if (request.method !== "POST") throw new RequestError(405, "a receiver takes only POST");

  const delivery = { headers: request.headersDistinct, query: url.searchParams, body: await bodyOf(request) };
  const isSelected = selectionOf(receiver, delivery);
  const warehouses = (await cluster.list(Warehouse, { namespace: receiver.project })).filter(isSelected);
  const patch = { metadata: { annotations: { [KARGO.refresh]: randomUUID() } } };
  // Unguarded: a refresh is right whatever else has changed.
  await pLimit(PATCHES_AT_ONCE).map(warehouses, ({ metadata }) =>
    client.patch(Warehouse, metadata, patch, { signal }).catch(unlessNotFound),
  );
  log.info(
    { project: receiver.project, receiver: receiver.name, refreshed: warehouses.length },
    "received a webhook",
  );
  return warehouses.length;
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

function selectionOf({ kind, secret, actions }: Receiver, delivery: Delivery): Selection {
  switch (kind) {
    case "github":
      return fromGitHub(delivery, secret);
    case "dockerhub":
      return fromDockerHub(delivery);
    case "generic":
      return fromAnySender(delivery, actions, Date.now());
  }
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
