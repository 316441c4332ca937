import type { IncomingMessage } from "node:http";
import { headOf } from "@slipway/http";
import { ClusterConfig, ProjectConfig } from "@slipway/resources";
import type { StagesContext } from "../context.ts";
import { limitMessage } from "../model/offload-once.ts";
import { readReceivers, type Receiver } from "../reconcilers/project-configs/receivers.ts";
import { type Delivery, RequestError, type Selection } from "./delivery.ts";
import { equalInConstantTime } from "./proof.ts";
import { refreshPromotions, refreshWarehouses } from "./refresh.ts";
import { READ_DELIVERY } from "./tasks.ts";

const MAX_BODY_BYTES = 2 * 2 ** 20;
const MAX_MESSAGE_LENGTH = 2000;

/** Returns how many objects it refreshed. Throws a RequestError for what is the sender's fault. */
export async function receive(request: IncomingMessage, context: StagesContext): Promise<number> {
  const url = URL.parse(request.url ?? "", "http://receiver");
  const receiver = url && (await receiverAt(url.pathname, context));
  if (!receiver) throw new RequestError(404, "there is no receiver at this address");
  if (request.method !== "POST") throw new RequestError(405, "a receiver takes only POST");

  const delivery = { headers: request.headersDistinct, query: url.search, body: await bodyOf(request) };
  const selection = await selectionOf(receiver, delivery, context);
  const refreshed =
    selection.kind === "pullRequestEnded"
      ? await refreshPromotions(selection.urls, receiver, context)
      : await refreshWarehouses(selection, receiver, context);
  context.log.info({ project: receiver.project, receiver: receiver.name, refreshed }, "received a webhook");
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
