import type { MethodDefinition, ServiceDefinition } from "@grpc/grpc-js";
import { FORWARDED_USER } from "@slipway/api";
import { RunQueryServiceService } from "@slipway/api/analysis-run-queries";
import {
  authorizationOf,
  type Call,
  FORWARDED_TOKEN,
  type GrpcServer,
  type Handlers,
  type Peer,
} from "@slipway/service";
import { type CallOptions, ClientError, Metadata, ServerError, Status } from "nice-grpc";

type Method = MethodDefinition<Buffer, Buffer>;
type RawClient = Record<
  string,
  (request: Buffer, options: CallOptions) => Promise<Buffer> & AsyncIterable<Buffer>
>;

export interface Backend {
  readonly name: string;
  readonly connection: Peer;
}

/** These methods call the API server as the user. No other method is given a user's token. */
const NEEDING_TOKEN = new Set<string | undefined>([RunQueryServiceService.backtest.path]);

/**
 * Offers another service's API at the gateway. The gateway says who is calling; the owner decides what they may do.
 * Messages pass as bytes, so fields newer than this gateway survive.
 */
export function forward(server: GrpcServer, service: ServiceDefinition, { name, connection }: Backend): void {
  const raw = Object.fromEntries(Object.entries(service).map(([key, method]) => [key, undecoded(method)]));
  const client = connection.client(raw) as RawClient;

  const explain = (error: unknown): never => {
    if (!(error instanceof ClientError)) throw error;
    // The caller's token was accepted here, so this is about the gateway's own.
    const ours = error.code === Status.UNAUTHENTICATED || error.code === Status.UNAVAILABLE;
    throw ours
      ? new ServerError(Status.UNAVAILABLE, `the ${name} service is unavailable: ${error.details}`)
      : error;
  };

  const handlers = Object.entries(client).map(([key, call]) => {
    const optionsFor = NEEDING_TOKEN.has(raw[key]?.path) ? withToken : onBehalfOf;
    async function* relayStream(request: Buffer, context: Call): AsyncIterable<Buffer> {
      try {
        yield* call(request, optionsFor(context));
      } catch (error) {
        explain(error);
      }
    }
    const relay = (request: Buffer, context: Call): Promise<Buffer> =>
      call(request, optionsFor(context)).catch(explain);
    return [key, raw[key]?.responseStream ? relayStream : relay];
  });
  server.addForwarded(raw, Object.fromEntries(handlers) as Handlers<typeof raw>);
}

function undecoded({ path, requestStream, responseStream }: Method): Method {
  const same = (bytes: Buffer): Buffer => bytes;
  return {
    path,
    requestStream,
    responseStream,
    requestSerialize: same,
    requestDeserialize: same,
    responseSerialize: same,
    responseDeserialize: same,
  };
}

function withToken(call: Call): CallOptions {
  const [options, authorization] = [onBehalfOf(call), authorizationOf(call)];
  if (authorization !== undefined) options.metadata?.set(FORWARDED_TOKEN, authorization);
  return options;
}

export function onBehalfOf({ caller, signal }: Call): CallOptions {
  return { signal, metadata: Metadata().set(FORWARDED_USER, Buffer.from(JSON.stringify(caller.user))) };
}
