import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { abortable, childSignal, messageOf, retry } from "@slipway/async";
import { retryAfterMs } from "@slipway/http/rate-limit";
import { apiVersionOf, type Draft, type Kind, type KubeObject, type Ref } from "@slipway/resources";
import { inChildSpan } from "@slipway/tracing";
import type { Call, CallOptions } from "./call.ts";
import { loadCredentials } from "./credentials.ts";
import { ApiError, unlessNotFound, UnreachableError } from "./errors.ts";
import { NamespaceLimit } from "./namespace-limit.ts";
import { collectionPath, isPathSegment, objectPath, type Query, withQuery } from "./paths.ts";
import { PooledTransport } from "./pooled-transport.ts";
import { ServedGroups } from "./served-groups.ts";
import { ServedVersions } from "./served-versions.ts";
import type { HttpResponse, Transport } from "./transport.ts";

export interface ListOptions extends CallOptions {
  readonly namespace?: string | undefined;
  readonly labelSelector?: string | undefined;
  readonly fieldSelector?: string;
  readonly pageSize?: number;
  /** A resourceVersion. The API server's watch cache may then answer. */
  readonly notOlderThan?: string | undefined;
}

export interface PatchOptions extends CallOptions {
  readonly subresource?: string;
}

export interface Page<T> {
  readonly items: readonly T[];
  readonly resourceVersion: string;
}

export interface ClientOptions {
  readonly userAgent?: string;
  /** Replaces the deadline of every call. */
  readonly timeoutMs?: number | undefined;
  readonly onResponse?: (call: Call, status: number) => void;
  /** How many requests about one namespace may be in flight. Unlimited by default. */
  readonly requestsPerNamespace?: number | undefined;
  /** For kinds that are kept in another cluster. */
  readonly elsewhere?: { readonly kinds: readonly Kind[]; readonly client: KubeClient } | undefined;
}

interface ListBody<T> {
  readonly items: readonly T[] | null;
  readonly metadata: {
    readonly resourceVersion: string;
    readonly continue?: string;
    readonly remainingItemCount?: number;
  };
}

const THROTTLED = { firstMs: 200, maxMs: 2000 };

/** Raw JSON to and from one API server. Every call has a deadline, and waits out 429s within it. */
export class KubeClient {
  readonly #transport: Transport;
  readonly #options: ClientOptions;
  readonly #limit: NamespaceLimit | undefined;
  readonly #groups = new ServedGroups(() => this.call({ method: "GET", path: "/apis" }));
  readonly #versions = new ServedVersions((path, options) => this.call({ ...options, method: "GET", path }));

  constructor(transport: Transport, options: ClientOptions = {}) {
    this.#transport = transport;
    this.#options = options;
    const { requestsPerNamespace } = options;
    this.#limit = requestsPerNamespace === undefined ? undefined : new NamespaceLimit(requestsPerNamespace);
  }

  static fromKubeconfig(path?: string, options?: ClientOptions): KubeClient {
    return new KubeClient(new PooledTransport(loadCredentials(path)), options);
  }

  /** Undefined when there is no such object, or no such kind. */
  async get<T extends KubeObject>(kind: Kind<T>, ref: Ref, options?: CallOptions): Promise<T | undefined> {
    if (!isPathSegment(ref.name) || (ref.namespace && !isPathSegment(ref.namespace))) return undefined;
    return this.callKind<T>(kind, (served) => ({
      ...options,
      method: "GET",
      path: objectPath(served, ref),
    })).catch(unlessNotFound);
  }

  async list<T extends KubeObject>(kind: Kind<T>, options?: ListOptions): Promise<T[]> {
    const items: T[] = [];
    for await (const page of this.pages(kind, options)) for (const item of page.items) items.push(item);
    return items;
  }

  async *pages<T extends KubeObject>(kind: Kind<T>, options: ListOptions = {}): AsyncGenerator<Page<T>> {
    const { namespace, labelSelector, fieldSelector, pageSize = 500, signal, timeoutMs = 60_000 } = options;
    const typeMeta = { apiVersion: apiVersionOf(kind), kind: kind.kind };
    const { notOlderThan: resourceVersion } = options;
    // Before Kubernetes 1.34, a limit sends the request to etcd. That is worth it only for a whole kind, which is too
    // large to parse at once.
    const isPaged = resourceVersion === undefined || !(namespace || labelSelector || fieldSelector);
    const limit = isPaged ? pageSize : undefined;
    let position: Query = resourceVersion ? { resourceVersion, resourceVersionMatch: "NotOlderThan" } : {};
    for (;;) {
      const query: Query = { labelSelector, fieldSelector, limit, ...position };
      const { items, metadata }: ListBody<T> = await this.callKind(kind, (served) => ({
        method: "GET",
        path: collectionPath(served, namespace),
        query,
        signal,
        timeoutMs,
      }));
      // The items of built-in kinds come without their type.
      yield {
        items: (items ?? []).map((item) => ({ ...typeMeta, ...item })),
        resourceVersion: metadata.resourceVersion,
      };
      if (!metadata.continue) return;
      position = { continue: metadata.continue };
    }
  }

  /** How many objects a namespace has, without listing them. Undefined if the API server does not say. */
  async count(kind: Kind, namespace: string): Promise<number | undefined> {
    const page = await this.callKind<ListBody<unknown>>(kind, (served) => ({
      method: "GET",
      path: collectionPath(served, namespace),
      query: { limit: 1 },
    })).catch(unlessNotFound);
    const remaining = page?.metadata.continue ? page.metadata.remainingItemCount : 0;
    return remaining === undefined ? undefined : remaining + (page?.items?.length ?? 0);
  }

  async create<T extends KubeObject>(kind: Kind<T>, draft: Draft<T>, options?: CallOptions): Promise<T> {
    return this.callKind(kind, (served) => ({
      ...options,
      method: "POST",
      path: collectionPath(served, draft.metadata.namespace),
      body: { apiVersion: apiVersionOf(served), kind: kind.kind, ...draft },
    }));
  }

  /** A JSON merge patch. With `metadata.resourceVersion` in it, it applies to that version only. */
  async patch<T extends KubeObject>(
    kind: Kind<T>,
    ref: Ref,
    patch: object,
    options: PatchOptions = {},
  ): Promise<T> {
    const { subresource, ...rest } = options;
    return this.callKind(kind, (served) => ({
      ...rest,
      method: "PATCH",
      path: objectPath(served, ref, subresource),
      body: patch,
      contentType: "application/merge-patch+json",
    }));
  }

  /** Takes `DeleteOptions`. An object that is already gone is no error. */
  async delete(kind: Kind, ref: Ref, deleteOptions: object = {}, options?: CallOptions): Promise<void> {
    await this.callKind(kind, (served) => ({
      ...options,
      method: "DELETE",
      path: objectPath(served, ref),
      body: deleteOptions,
    })).catch(unlessNotFound);
  }

  /** Any request about a kind, made in whichever of its versions the cluster serves. */
  callKind<Reply = unknown>(kind: Kind, request: (served: Kind) => Call): Promise<Reply> {
    const client = this.homeOf(kind);
    return client.#versions.attempt(kind, request, (call) => client.call<Reply>({ ...call, kind }));
  }

  /** The client of the cluster that has this kind's objects. */
  homeOf({ kind }: Pick<Kind, "kind">): KubeClient {
    const { elsewhere } = this.#options;
    return elsewhere?.kinds.some((each) => each.kind === kind) ? elsewhere.client : this;
  }

  /** Any request. Throws `ApiError` for a rejection, and `UnreachableError` when no answer came. */
  call<Reply = unknown>(call: Call): Promise<Reply> {
    const { method, path, kind } = call;
    const attributes = { "http.request.method": method, "url.path": path };
    const name = kind ? `${method} ${kind.kind}` : method;
    const exchange = (): Promise<Reply> => this.#exchange(call);
    return inChildSpan(
      { name, kind: "CLIENT", attributes },
      () => this.#limit?.run(call, exchange) ?? exchange(),
    );
  }

  /** A GET whose body keeps coming, until the server ends it or the signal aborts. */
  async stream(call: Pick<Call, "path" | "query" | "kind">, signal: AbortSignal): Promise<Readable> {
    const get = { ...call, method: "GET" } as const;
    const { status, body } = await this.#send(get, signal);
    if (status >= 300) throw new ApiError(status, parseLeniently(await this.#read(get, body, signal)));
    return body;
  }

  /** The kind in the version that the cluster was last found to serve. */
  served(kind: Kind): Kind {
    return this.#versions.of(kind);
  }

  /** Whether the cluster, within the last second, served nothing of the kind's API group. */
  lacksGroupOf(kind: Kind, signal: AbortSignal): Promise<boolean> {
    return this.homeOf(kind).#groups.lacks(kind.group, signal);
  }

  disconnect(): void {
    this.#transport.disconnect();
  }

  async #exchange<Reply>(call: Call): Promise<Reply> {
    const timeoutMs = this.#options.timeoutMs ?? call.timeoutMs ?? 10_000;
    const { signal, abort } = childSignal(call.signal, timeoutMs);
    const attempt = async (): Promise<Reply> => {
      const { status, retryAfter, body } = await this.#send(call, signal);
      const reply = await this.#read(call, body, signal);
      if (status < 300) return JSON.parse(reply) as Reply;
      const waitMs = status === 429 ? retryAfterMs({ "retry-after": retryAfter }, Date.now()) : undefined;
      throw new ApiError(status, parseLeniently(reply), waitMs);
    };
    const isRetryable = (error: unknown): boolean =>
      error instanceof ApiError && error.status === 429 && call.retryThrottled !== false;
    try {
      return await retry(attempt, { isRetryable, backoff: THROTTLED, maxElapsedMs: timeoutMs }, signal);
    } catch (error) {
      throw signal.aborted && error === signal.reason ? unreachable(call, signal, error) : error;
    } finally {
      abort();
    }
  }

  async #send(call: Call, signal: AbortSignal): Promise<HttpResponse> {
    const { method, path, query, body, contentType = "application/json" } = call;
    const request = {
      method,
      path: withQuery(path, query),
      headers: {
        Accept: "application/json",
        "User-Agent": this.#options.userAgent ?? "slipway",
        ...(body !== undefined && { "Content-Type": contentType }),
      },
      body: body === undefined ? undefined : JSON.stringify(body),
      signal,
    };
    // Fetching credentials and opening a shared connection do not heed one request's signal.
    const response = await abortable(this.#transport.send(request), signal).catch((cause: unknown) => {
      throw unreachable(call, signal, cause);
    });
    this.#options.onResponse?.(call, response.status);
    return response;
  }

  #read(call: Call, body: Readable, signal: AbortSignal): Promise<string> {
    return text(body).catch((cause: unknown) => {
      throw unreachable(call, signal, cause);
    });
  }
}

function unreachable({ method, path }: Call, signal: AbortSignal, cause: unknown): UnreachableError {
  return new UnreachableError(`${method} ${path}: ${messageOf(signal.aborted ? signal.reason : cause)}`, {
    cause,
  });
}

/** A proxy in front of the API server answers in HTML or plain text. */
function parseLeniently(reply: string): unknown {
  try {
    return JSON.parse(reply);
  } catch {
    return undefined;
  }
}
