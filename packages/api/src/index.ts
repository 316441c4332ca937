import type { ServiceDefinition } from "@grpc/grpc-js";
import type { Impersonation } from "@slipway/kube";
import { inChildSpan, writeTrace } from "@slipway/tracing";
import {
  type Channel,
  ChannelCredentials,
  type Client,
  ClientError,
  type ClientMiddleware,
  createChannel,
  createClientFactory,
  Metadata,
  Status,
} from "nice-grpc";
import { REPEATABLE_METHODS } from "./gen/repeatable.ts";
import { targetOf } from "./polled-dns.ts";
import { plainErrors } from "./transport-errors.ts";

/** Carries the user on whose behalf the gateway calls. */
export const FORWARDED_USER = "slipway-user-bin";
/** Carries the user whom a caller wants to act as. */
export const IMPERSONATED_USER = "slipway-impersonate-bin";

export interface Endpoint {
  /** `host:port`, or any gRPC target. Calls take turns among the addresses that it resolves to. */
  readonly address: string;
  /** PEM. Without it, the system's roots. */
  readonly ca?: Buffer | undefined;
  readonly plaintext?: boolean | undefined;
  /** A client certificate, in PEM. */
  readonly identity?: { readonly cert: Buffer; readonly key: Buffer } | undefined;
  /** For a path that itself proves who is at its end. The server's certificate is then not checked. */
  readonly isTunnel?: boolean;
  /** Whether to heed `https_proxy`, to which gRPC would send even calls to loopback. */
  readonly mayUseProxy?: boolean;
  /** Asked for on every call, because tokens rotate. */
  readonly token?: (() => Promise<string> | string) | undefined;
  readonly impersonation?: Impersonation | undefined;
  /** For calls with a single reply. 10 s by default. */
  readonly timeoutMs?: number;
  /** For the first message of a stream, and for the reply to a slow method. No limit by default. */
  readonly firstReplyMs?: number | undefined;
}

/** Their time depends on how much data a disk holds. */
const SLOW_METHODS = new Set([
  "/slipway.ibu.v1.UpgradeService/Preflight",
  "/slipway.ibu.v1.UpgradeService/ReleaseKeptData",
]);

/** A call that may have had an effect is sent again only if its definition says that this is safe. */
const SERVICE_CONFIG = JSON.stringify({
  loadBalancingConfig: [{ round_robin: {} }],
  methodConfig: [
    {
      name: REPEATABLE_METHODS,
      retryPolicy: {
        maxAttempts: 3,
        initialBackoff: "0.05s",
        maxBackoff: "0.5s",
        backoffMultiplier: 2,
        retryableStatusCodes: ["UNAVAILABLE"],
      },
    },
  ],
});

/** A channel to one Slipway service or to the front door. It connects on first use, and reconnects by itself. */
export class Connection {
  readonly #endpoint: Endpoint;
  readonly #channel: Channel;

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
    this.#channel = createChannel(targetOf(endpoint.address), credentialsFor(endpoint), {
      "grpc.service_config": SERVICE_CONFIG,
      "grpc.enable_http_proxy": Number(endpoint.mayUseProxy === true),
      "grpc.service_config_disable_resolution": 1,
      // gRPC's defaults would leave a restarted service unused for two minutes, and a moved one for 30 s.
      "grpc.initial_reconnect_backoff_ms": 100,
      "grpc.max_reconnect_backoff_ms": 1000,
      "grpc.dns_min_time_between_resolutions_ms": 1000,
      "grpc.keepalive_time_ms": 30_000,
      "grpc.keepalive_timeout_ms": 10_000,
    });
  }

  client<Service extends ServiceDefinition>(service: Service): Client<Service> {
    const factory = createClientFactory()
      .use(plainErrors())
      .use(identifying(this.#endpoint))
      .use(deadline(this.#endpoint))
      .use(tracing());
    return factory.create(service, this.#channel);
  }

  close(): void {
    this.#channel.close();
  }
}

function credentialsFor({ plaintext, ca, identity, isTunnel }: Endpoint): ChannelCredentials {
  if (plaintext) return ChannelCredentials.createInsecure();
  return ChannelCredentials.createSsl(ca, identity?.key, identity?.cert, { rejectUnauthorized: !isTunnel });
}

function tracing(): ClientMiddleware {
  return async function* (call, options) {
    if (call.responseStream) return yield* call.next(call.request, options);
    return inChildSpan({ name: call.method.path.slice(1), kind: "CLIENT" }, async () => {
      const metadata = Metadata(options.metadata);
      writeTrace(metadata);
      return (await call.next(call.request, { ...options, metadata }).next()).value;
    });
  };
}

function identifying({ token, impersonation }: Endpoint): ClientMiddleware {
  return async function* (call, options) {
    const metadata = Metadata(options.metadata);
    if (token !== undefined) {
      const value = await token();
      // gRPC would refuse it too, but would quote it.
      if (!/^[!-~]*$/.test(value)) throw new Error("the token has characters that no token can have");
      metadata.set("authorization", `Bearer ${value}`);
    }
    if (impersonation !== undefined) {
      metadata.set(IMPERSONATED_USER, Buffer.from(JSON.stringify(impersonation)));
      // A server that cannot impersonate would act as the real user. This makes it refuse the call.
      metadata.set(FORWARDED_USER, Buffer.from("{}"));
    }
    return yield* call.next(call.request, { ...options, metadata });
  };
}

function deadline({ timeoutMs: replyMs = 10_000, firstReplyMs }: Endpoint): ClientMiddleware {
  return async function* (call, options) {
    const timeoutMs = call.responseStream || SLOW_METHODS.has(call.method.path) ? firstReplyMs : replyMs;
    if (timeoutMs === undefined) return yield* call.next(call.request, options);

    options.signal?.throwIfAborted();
    const controller = new AbortController();
    const abort = (): void => controller.abort();
    const timer = setTimeout(abort, timeoutMs);
    options.signal?.addEventListener("abort", abort);
    try {
      const limited = { ...options, signal: controller.signal };
      if (!call.responseStream) return yield* call.next(call.request, limited);
      for await (const response of call.next(call.request, limited)) {
        clearTimeout(timer);
        yield response;
      }
      return undefined;
    } catch (error) {
      if (!controller.signal.aborted || options.signal?.aborted) throw error;
      throw new ClientError(call.method.path, Status.DEADLINE_EXCEEDED, `no answer within ${timeoutMs} ms`);
    } finally {
      clearTimeout(timer);
      options.signal?.removeEventListener("abort", abort);
    }
  };
}
