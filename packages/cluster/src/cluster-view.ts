import { sleep } from "@slipway/async";
import type { Bus } from "@slipway/bus";
import { ApiError, type CallOptions, isConflict, type KubeClient, type PatchOptions } from "@slipway/kube";
import {
  type Draft,
  isMemberOf,
  type Kind,
  type KubeObject,
  nestingError,
  type Ref,
  setAsideReason,
  trimmed,
} from "@slipway/resources";
import type { Logger } from "pino";
import { OUTAGE_TIMERS } from "./outage-timers.ts";
import { InformerCache, type Invalidation, type PollOptions } from "./informer-cache.ts";
import { LIVE_READS, LiveReader } from "./live-reader.ts";
import type { Query, Reader } from "./query.ts";
import { SetAsideError, SetAsideObjects } from "./set-aside.ts";
import type { Change } from "./store.ts";

export interface ClusterViewOptions {
  /** The name of a Cluster. Absent for the cluster that Slipway runs in. */
  readonly cluster?: string;
  readonly client: KubeClient;
  readonly bus: Bus;
  readonly log: Logger;
  /** The kinds to cache. Any other is read live. */
  readonly kinds: readonly Kind[];
  /** Where to keep the objects that are set aside. By default they are only logged. */
  readonly setAside?: SetAsideObjects;
}

/** The reads that answer a query. They return an object that is set aside as its marked copy. */
export interface Viewer extends Reader {
  readonly live: Reader;
  refresh<T extends KubeObject>(kind: Kind<T>, ref: Ref): Promise<T | undefined>;
  isFresh(kinds: readonly Kind[]): boolean;
}

export interface DeleteOptions extends CallOptions {
  readonly propagationPolicy?: "Background" | "Foreground";
}

const ANY_VERSION = "0";

/**
 * A service's view of the cluster. Reads come from the informer cache, or from the API server while that is stale, and
 * are never older than a write made through this view. Its own writes notify listeners like any other change.
 */
export class ClusterView implements Reader {
  /** Reads from the API server, bypassing the cache. */
  readonly live: Reader;
  /** For queries and watch streams: the same caches, but live reads that take nothing from passes. */
  readonly viewer: Viewer;
  readonly #passes: Viewer;
  readonly #client: KubeClient;
  readonly #caches = new Map<Kind, InformerCache<KubeObject>>();
  readonly #recoveries = new Set<{ readonly kinds: readonly Kind[]; readonly listener: () => void }>();

  constructor({ cluster, client, bus, log, kinds, ...options }: ClusterViewOptions) {
    const { setAside = new SetAsideObjects(log) } = options;
    const live = new LiveReader(client, LIVE_READS.passes, setAside);
    this.#client = client;
    this.#passes = this.#readsThrough(live);
    this.viewer = this.#readsThrough(new LiveReader(client, LIVE_READS.viewers, setAside), {
      isForViews: true,
    });
    this.live = {
      get: (kind, ref) => live.get(kind, ref).then(unlessSetAside),
      list: (kind, query) => live.list(kind, query),
    };
    for (const kind of kinds) {
      const onFresh = (): void => this.#recovered(kind);
      this.#caches.set(kind, new InformerCache(kind, { cluster, bus, log, live, setAside, onFresh }));
    }
  }

  get kinds(): Kind[] {
    return [...this.#caches.keys()];
  }

  get<T extends KubeObject>(kind: Kind<T>, ref: Ref): Promise<T | undefined> {
    return this.#passes.get(kind, ref).then(unlessSetAside);
  }

  list<T extends KubeObject>(kind: Kind<T>, query?: Query<T>): Promise<T[]> {
    return this.#passes.list(kind, query);
  }

  /** Reads one object from the API server. Later reads are at least as new. */
  refresh<T extends KubeObject>(kind: Kind<T>, ref: Ref): Promise<T | undefined> {
    return this.#passes.refresh(kind, ref).then(unlessSetAside);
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
    return this.#write(kind, draft.metadata, draft, () => this.#client.create(kind, draft, options));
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
    return this.#write(kind, metadata, patch, () =>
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
      const cache = this.#cacheOf(kind);
      if (cache === undefined || kind.subset) this.invalidate(kind, object.metadata);
      else cache.rememberDeleted(object);
    } catch (error) {
      this.invalidate(kind, object.metadata);
      throw error;
    }
  }

  /**
   * Makes the object's next read go to the API server. Call it after an action that changes the object without
   * returning it.
   */
  invalidate(kind: Kind, ref: Ref, cause?: Invalidation): void {
    const whole = kind.subset?.of ?? kind;
    this.#cacheOf(whole)?.invalidate(ref, cause);
    for (const [, cache] of this.#subsetsOf(whole)) if (cache.peekAt(ref)) cache.invalidate(ref, cause);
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
  pollWhileStale(kind: Kind, signal: AbortSignal, options?: PollOptions): Promise<void> {
    return this.#cached(kind).pollWhileStale(signal, options);
  }

  /** Waits for the caches to fill, but not for a bus that is down. */
  async warmUp(signal: AbortSignal): Promise<void> {
    const giveUpAt = performance.now() + OUTAGE_TIMERS.staleMs;
    while (!this.isFresh(this.kinds) && performance.now() < giveUpAt && !signal.aborted)
      await sleep(25, signal);
  }

  #readsThrough(live: LiveReader, { isForViews = false } = {}): Viewer {
    return {
      live,
      get: (kind, ref) => this.#cacheOf(kind)?.get(ref, live) ?? live.get(kind, ref),
      // Views list pods again and again, and decide nothing, so the API server's watch cache may answer for them.
      list: (kind, query) =>
        this.#cacheOf(kind)?.list(query, live) ??
        live.list(
          kind,
          query,
          query?.mayLag || (isForViews && this.#subsetsOf(kind).length > 0) ? ANY_VERSION : undefined,
        ),
      refresh: (kind, ref) => this.#cacheOf(kind)?.refresh(ref, live) ?? live.get(kind, ref),
      isFresh: (kinds) => this.isFresh(kinds),
    };
  }

  async #write<T extends KubeObject>(
    kind: Kind<T>,
    ref: Ref,
    body: object,
    send: () => Promise<T>,
  ): Promise<T> {
    // Storing it would set the object aside, or put a cut copy in place of a user's data.
    const tooDeep = nestingError(body);
    if (tooDeep !== undefined)
      throw new ApiError(422, {
        reason: "Invalid",
        message: `${kind.kind} "${ref.name}" is invalid: ${tooDeep}`,
      });
    try {
      const object = trimmed(kind, await send());
      this.#remember(kind.subset?.of ?? kind, object);
      return object;
    } catch (error) {
      // A conflict shows that the cache is behind, and a write without an answer may have happened.
      const isRejected = error instanceof ApiError && [400, 401, 403, 422, 429].includes(error.status);
      if (!isRejected && !(error instanceof RangeError))
        this.invalidate(kind, ref, { byConflict: isConflict(error) });
      throw error;
    }
  }

  #remember(whole: Kind, object: KubeObject): void {
    this.#cacheOf(whole)?.remember(object);
    for (const [subset, cache] of this.#subsetsOf(whole)) {
      if (isMemberOf(subset, object)) cache.remember(object);
      else if (cache.peekAt(object.metadata)) cache.invalidate(object.metadata);
    }
  }

  #subsetsOf(whole: Kind): [Kind, InformerCache<KubeObject>][] {
    return [...this.#caches].filter(([{ subset }]) => subset?.of === whole);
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

function unlessSetAside<T extends KubeObject>(object: T | undefined): T | undefined {
  const reason = object && setAsideReason(object);
  if (object && reason) throw new SetAsideError(object, reason);
  return object;
}
