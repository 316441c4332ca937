import type { ServiceDefinition } from "@grpc/grpc-js";
import { onlyAuthentication, type Rules } from "@slipway/api/rule";
import { messageOf } from "@slipway/async";
import { SetAsideError } from "@slipway/cluster";
import { ApiError, UnreachableError } from "@slipway/kube";
import { inSpan, readTrace } from "@slipway/tracing";
import {
  type CallContext,
  ClientError,
  createServer,
  type Server,
  type ServerCredentials,
  ServerError,
  type ServerMiddleware,
  type ServiceImplementation,
  Status,
} from "nice-grpc";
import { HealthDefinition, HealthServiceImpl } from "nice-grpc-server-health";
import type { Logger } from "pino";
import { Counter, type Registry } from "prom-client";
import { admitting, type Authenticated } from "./admission.ts";
import type { Authority } from "./authority.ts";
import { noteCertifiedUser } from "./client-certificates.ts";
import { QUOTAS } from "./quotas.ts";
import type { Readiness } from "./readiness.ts";
import { addReflection } from "./reflection.ts";

export type Call = CallContext & Authenticated;
export type Handlers<Service extends ServiceDefinition> = ServiceImplementation<Service, Authenticated>;

export interface GrpcServerOptions {
  readonly authority: Authority;
  readonly rights: Rules;
  readonly readiness: Readiness;
  readonly log: Logger;
  readonly metrics: Registry;
}

const SHUTDOWN_GRACE_MS = 1000;

const STATUS_OF_HTTP: Readonly<Record<number, Status>> = {
  400: Status.INVALID_ARGUMENT,
  404: Status.NOT_FOUND,
  409: Status.ABORTED,
  422: Status.INVALID_ARGUMENT,
};

/** A gRPC server with health and reflection, on which every other call is authenticated and authorised. */
export class GrpcServer {
  readonly #server: Server = createServer({
    interceptors: [noteCertifiedUser],
    "grpc.max_receive_message_length": QUOTAS.messageBytes,
  });
  readonly #admitting: (rules: Rules) => ServerMiddleware<Authenticated>;
  readonly #options: GrpcServerOptions;
  readonly #services = new Set<string>();
  readonly #calls: Counter;

  constructor(options: GrpcServerOptions) {
    this.#options = options;
    this.#admitting = admitting(options.authority, options.log);
    this.#calls = new Counter({
      name: "slipway_grpc_calls_total",
      help: "gRPC calls served.",
      labelNames: ["method", "code"],
      registers: [options.metrics],
    });
    this.#server.add(HealthDefinition, HealthServiceImpl(options.readiness.health));
    addReflection(this.#server, this.#services);
  }

  /** Throws if a method has no entry in the table of rights, so that none is served without authorisation. */
  add<Service extends ServiceDefinition>(service: Service, handlers: Handlers<Service>): void {
    this.#serve(service, handlers, this.#options.rights);
  }

  /** For handlers that pass each call on, in the caller's name, to the service that checks the right. */
  addForwarded<Service extends ServiceDefinition>(service: Service, handlers: Handlers<Service>): void {
    this.#serve(service, handlers, () => onlyAuthentication);
  }

  /** Without credentials, in plain text. */
  async listen(address: string, credentials: ServerCredentials | undefined): Promise<void> {
    await this.#server.listen(address, credentials).catch((cause: unknown) => {
      throw new Error(`cannot serve gRPC on ${address}: ${messageOf(cause)}`, { cause });
    });
  }

  /** Lets calls in flight finish, then cancels the streams, which would never end by themselves. */
  async close(): Promise<void> {
    const cut = setTimeout(() => this.#server.forceShutdown(), SHUTDOWN_GRACE_MS);
    await this.#server.shutdown();
    clearTimeout(cut);
  }

  #serve<Service extends ServiceDefinition>(
    service: Service,
    handlers: Handlers<Service>,
    rules: Rules,
  ): void {
    for (const { path } of Object.values(service)) {
      this.#options.rights(path);
      const name = path.slice(1, path.lastIndexOf("/"));
      this.#services.add(name);
      this.#options.readiness.addService(name);
    }
    this.#server.with(tracing()).with(this.#reporting()).with(this.#admitting(rules)).add(service, handlers);
  }

  #reporting(): ServerMiddleware {
    const [calls, { log }] = [this.#calls, this.#options];
    return async function* (call, context) {
      const method = call.method.path;
      let code = Status.OK;
      try {
        return yield* call.next(call.request, context);
      } catch (error) {
        const serverError = context.signal.aborted
          ? new ServerError(Status.CANCELLED, "cancelled")
          : asServerError(error);
        code = serverError.code;
        if (code === Status.INTERNAL) log.error({ err: error, method }, "a call failed");
        throw serverError;
      } finally {
        calls.inc({ method, code: Status[code] });
      }
    };
  }
}

function tracing(): ServerMiddleware {
  return async function* (call, context) {
    if (call.responseStream) return yield* call.next(call.request, context);
    const span = {
      name: call.method.path.slice(1),
      kind: "SERVER",
      parent: readTrace(context.metadata),
    } as const;
    return inSpan(span, async () => (await call.next(call.request, context).next()).value);
  };
}

function asServerError(error: unknown): ServerError {
  if (error instanceof ServerError) return error;
  if (error instanceof ClientError) return new ServerError(error.code, error.details);
  if (error instanceof ApiError)
    return new ServerError(STATUS_OF_HTTP[error.status] ?? Status.UNAVAILABLE, error.message);
  if (error instanceof SetAsideError) return new ServerError(Status.FAILED_PRECONDITION, error.message);
  if (error instanceof UnreachableError)
    return new ServerError(Status.UNAVAILABLE, `cannot reach the API server: ${error.message}`);
  return new ServerError(Status.INTERNAL, "internal error; the service's log has the cause");
}
