import { sleep } from "@slipway/async";
import type { Bus } from "@slipway/bus";
import { ApiError, type CallOptions, type KubeClient, type PatchOptions } from "@slipway/kube";
import { type Draft, type Kind, type KubeObject, type Ref, trimmed } from "@slipway/resources";
import type { Logger } from "pino";
import { OUTAGE_TIMERS } from "./outage-timers.ts";
import { InformerCache } from "./informer-cache.ts";
import { LiveReader, type Query, type Reader } from "./query.ts";
import type { Change } from "./store.ts";

export interface ClusterViewOptions {
  /** The name of a Cluster. Absent for the cluster that Slipway runs in. */
  readonly cluster?: string;
  readonly client: KubeClient;
  readonly bus: Bus;
  readonly log: Logger;
  /** The kinds to cache. Any other is read live. */
  readonly kinds: readonly Kind[];
}

export interface DeleteOptions extends CallOptions {
  readonly propagationPolicy?: "Background" | "Foreground";
}

/**
 * A service's view of the cluster. Reads come from the informer cache, or from the API server while that is stale, and
 * are never older than a write made through this view. Its own writes notify listeners like any other change.
 */
export class ClusterView implements Reader {
  /** Reads from the API server, bypassing the cache. */
  readonly live: Reader;
  readonly #client: KubeClient;
  readonly #caches = new Map<Kind, InformerCache<KubeObject>>();
  readonly #recoveries = new Set<{ readonly kinds: readonly Kind[]; readonly listener: () => void }>();

  constructor({ cluster, client, bus, log, kinds }: ClusterViewOptions) {
    this.#client = client;
    this.live = new LiveReader(client);
    for (const kind of kinds) {
      this.#caches.set(
        kind,
        new InformerCache(kind, { cluster, bus, log, live: this.live, onFresh: () => this.#recovered(kind) }),
      );
    }
  }

  get kinds(): Kind[] {
    return [...this.#caches.keys()];
  }

  get<T extends KubeObject>(kind: Kind<T>, ref: Ref): Promise<T | undefined> {
    return this.#cacheOf(kind)?.get(ref) ?? this.live.get(kind, ref);
  }

  list<T extends KubeObject>(kind: Kind<T>, query?: Query<T>): Promise<T[]> {
    return this.#cacheOf(kind)?.list(query) ?? this.live.list(kind, query);
  }

  /** Reads one object from the API server. Later reads are at least as new. */
  refresh<T extends KubeObject>(kind: Kind<T>, ref: Ref): Promise<T | undefined> {
    return this.#cacheOf(kind)?.refresh(ref) ?? this.live.get(kind, ref);
  }

  /** The cache as it is, even when stale. For wake-up rules and metrics, never for a decision. */
  peek<T extends KubeObject>(kind: Kind<T>, query?: Query<T>): T[] {
    return this.#cached(kind).peek(query);
  }

  /** One object, as `peek` would find it. */
  peekAt<T extends KubeObject>(kind: Kind<T>, ref: Ref): T | undefined {
    return this.#cached(kind).peekAt(ref);
  }

  /** Nothing that depends on a kind may advance while this is false. */
  isFresh(kinds: readonly Kind[]): boolean {
    return kinds.every((kind) => this.#cached(kind).isFresh);
  }

  create<T extends KubeObject>(kind: Kind<T>, draft: Draft<T>, options?: CallOptions): Promise<T> {
    return this.#write(kind, draft.metadata, this.#client.create(kind, draft, options));
  }

  /** A merge patch that applies only to the version of `object` given, and otherwise fails as a conflict. */
  patch<T extends KubeObject>(
    kind: Kind<T>,
    { metadata }: T,
    patch: object,
    options?: PatchOptions,
  ): Promise<T> {
    const precondition = {
      ...(patch as { metadata?: object }).metadata,
      resourceVersion: metadata.resourceVersion,
    };
    return this.#write(
      kind,
      metadata,
      this.#client.patch(kind, metadata, { ...patch, metadata: precondition }, options),
    );
  }

  /** Deletes only the version of `object` given. One that is already gone is no error. */
  async delete<T extends KubeObject>(kind: Kind<T>, object: T, options: DeleteOptions = {}): Promise<void> {
    const { propagationPolicy = "Background", ...call } = options;
    const { uid, resourceVersion } = object.metadata;
    try {
      await this.#client.delete(
        kind,
        object.metadata,
        { propagationPolicy, preconditions: { uid, resourceVersion } },
        call,
      );
      this.#cacheOf(kind)?.rememberDeleted(object);
    } catch (error) {
      this.invalidate(kind, object.metadata);
      throw error;
    }
  }

  /**
   * Makes the object's next read go to the API server. Call it after an action that changes the object without
   * returning it.
   */
  invalidate(kind: Kind, ref: Ref): void {
    this.#cacheOf(kind)?.invalidate(ref);
  }

  /** Intermediate versions can be skipped, so a listener should only queue keys. Returns a function that removes it. */
  onChange<T extends KubeObject>(kind: Kind<T>, listener: (change: Change<T>) => void): () => void {
    return this.#cached(kind).onChange(listener);
  }

  /** Calls the listener each time that these kinds have all become fresh. Returns a function that removes it. */
  onRecovery(kinds: readonly Kind[], listener: () => void): () => void {
    const recovery = { kinds, listener };
    this.#recoveries.add(recovery);
    return () => this.#recoveries.delete(recovery);
  }

  /** Keeps the caches filled until the signal aborts. */
  async follow(signal: AbortSignal): Promise<void> {
    await Promise.all([...this.#caches.values()].map((cache) => cache.follow(signal)));
  }

  /** Polls the API server for a kind's changes while the bus is stale, until the signal aborts. */
  pollWhileStale(kind: Kind, signal: AbortSignal): Promise<void> {
    return this.#cached(kind).pollWhileStale(signal);
  }

  /** Waits for the caches to fill, but not for a bus that is down. */
  async warmUp(signal: AbortSignal): Promise<void> {
    const giveUpAt = performance.now() + OUTAGE_TIMERS.staleMs;
    while (!this.isFresh(this.kinds) && performance.now() < giveUpAt && !signal.aborted)
      await sleep(25, signal);
  }

  async #write<T extends KubeObject>(kind: Kind<T>, ref: Ref, request: Promise<T>): Promise<T> {
    try {
      const object = trimmed(kind, await request);
      this.#cacheOf(kind)?.remember(object);
      return object;
    } catch (error) {
      // A conflict shows that the cache is behind, and a write without an answer may have happened.
      const isRejected = error instanceof ApiError && [400, 401, 403, 422, 429].includes(error.status);
      if (!isRejected && !(error instanceof RangeError)) this.invalidate(kind, ref);
      throw error;
    }
  }

  #recovered(kind: Kind): void {
    for (const { kinds, listener } of this.#recoveries)
      if (kinds.includes(kind) && this.isFresh(kinds)) listener();
  }

  #cacheOf<T extends KubeObject>(kind: Kind<T>): InformerCache<T> | undefined {
    return this.#caches.get(kind) as InformerCache<T> | undefined;
  }

  #cached<T extends KubeObject>(kind: Kind<T>): InformerCache<T> {
    const cache = this.#cacheOf(kind);
    if (cache === undefined) throw new Error(`${kind.kind} is not among this service's cached kinds`);
    return cache;
  }
}
