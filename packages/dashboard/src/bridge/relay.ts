// Forwards any call from the page to the gateway, with no code for any particular method.
import type { ServiceDefinition } from "@grpc/grpc-js";
import type { Connection } from "@slipway/api";
import { type CallOptions, ClientError, Status } from "nice-grpc";
import type { WebSocket } from "ws";
import { z } from "zod";
import { type ReplyMessage, decode, encode } from "../wire.ts";
import { APIS } from "./apis.ts";

export type Method = (request: unknown, options: CallOptions) => AsyncIterable<unknown>;

const MAX_CALLS = 100;
const POLICY_VIOLATION = 1008;

const callMessage = z.object({
  id: z.int(),
  api: z.string().optional(),
  method: z.string().optional(),
  request: z.unknown().optional(),
});

/** By `api.method`. A call with a single reply is a stream of one. */
export function methodsOn(connection: Pick<Connection, "client">): Map<string, Method> {
  const entries = Object.entries<ServiceDefinition>(APIS).flatMap(([api, definition]) =>
    Object.entries(connection.client(definition) as Record<string, Method>).map(
      ([name, call]): [string, Method] => [
        `${api}.${name}`,
        async function* (request, options) {
          if (definition[name]?.responseStream) yield* call(request, options);
          else yield call(request, options);
        },
      ],
    ),
  );
  return new Map(entries);
}

export function relay(socket: WebSocket, methods: ReadonlyMap<string, Method>): void {
  const calls = new Map<number, AbortController>();
  // Waiting for each message to be sent applies backpressure, so a slow page fills no buffer.
  const send = (message: ReplyMessage): Promise<unknown> =>
    new Promise((resolve) => socket.send(encode(message), resolve));

  async function forward({ id, api, method: name, request }: z.infer<typeof callMessage>): Promise<void> {
    const method = methods.get(`${api}.${name}`);
    const call = new AbortController();
    calls.set(id, call);
    try {
      if (method === undefined)
        throw new ClientError("", Status.UNIMPLEMENTED, "this CLI is older than the dashboard; update it");
      for await (const response of method(request, { signal: call.signal })) await send({ id, response });
      await send({ id });
    } catch (error) {
      const { code, details } =
        error instanceof ClientError ? error : { code: Status.UNKNOWN, details: (error as Error).message };
      if (!call.signal.aborted)
        await send({
          id,
          error: { code: Status[code], message: details },
        });
    } finally {
      calls.delete(id);
    }
  }

  socket.on("message", (data: Buffer) => {
    const message = parsed(data);
    if (message && message.method === undefined) calls.get(message.id)?.abort();
    else if (message && !calls.has(message.id) && calls.size < MAX_CALLS) void forward(message);
    else socket.close(POLICY_VIOLATION);
  });
  socket.on("error", () => socket.terminate());
  socket.on("close", () => calls.forEach((call) => call.abort()));
}

function parsed(data: Buffer): z.infer<typeof callMessage> | undefined {
  try {
    return callMessage.parse(decode(data.toString()));
  } catch {
    return undefined;
  }
}
