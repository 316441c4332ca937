import type { Heartbeat, ResourceEvent } from "@slipway/api/gateway";
import { abortable, backoff, messageOf, sleep } from "@slipway/async";
import { type Bus, readTopic } from "@slipway/bus";
import { keyOf, type Kind, type KubeObject, type Ref, refOf, selects } from "@slipway/resources";
import { withinTrace } from "@slipway/tracing";
import type { Logger } from "pino";
import { Freshness } from "./freshness.ts";
import { isFutureVersion, type LiveReader } from "./live-reader.ts";
import { type Query, satisfies } from "./query.ts";
import type { SetAsideObjects } from "./set-aside.ts";
import { share } from "./share.ts";
import { type Change, changesBetween, Store } from "./store.ts";

export interface InformerCacheOptions {
  readonly cluster?: string | undefined;
  readonly bus: Bus;
  readonly live: LiveReader;
  readonly setAside: SetAsideObjects;
  readonly log: Logger;
  /** Called when the kind turns fresh. */
  readonly onFresh: () => void;
}

export interface PollOptions {
  /** Also polls once heartbeats are overdue, before the kind counts as stale. */
  readonly early?: boolean;
}

export interface Invalidation {
  /** No write of ours can have changed it, so it concerns only the lists that its cached copy is in. */
  readonly byConflict: boolean;
}

interface Replayed<T> {
  readonly objects: Map<string, T>;
  readonly deletedUids: Set<string>;
}

const RETRY = { firstMs: 100, maxMs: 1000 };
const POLL_MS = 1000;
/** Polling takes at most a fifth of the time, however large the kind. */
const POLL_DELAY_FACTOR = 4;
/** The estimate of when a listing began is late by the bus's latency. */
const LISTING_MARGIN_MS = 1000;
/** How long a write-through entry may wait for a fresh bus to confirm it. */
const CONFIRM_WITHIN_MS = 30_000;

/** The cache of one kind. It is filled from the bus, and reads go to the API server while the bus is stale. */
export class InformerCache<T extends KubeObject> {
  readonly #kind: Kind<T>;
  readonly #options: InformerCacheOptions;
  readonly #store = new Store<T>(
    (change) => {
      this.#unredacted.delete(keyOf(change.object.metadata));
      this.#saw(change.object);
      this.#announce(change);
    },
    ({ copy, reason }) => this.#options.setAside.add(this.#kind, copy, reason),
  );
  readonly #freshness = new Freshness();
  readonly #listeners = new Set<(change: Change<T>) => void>();
  /**
   * Keys whose cached copy may be stale. Each entry is new, so a refresh can tell that it was invalidated again meanwhile.
   */
  readonly #invalidated = new Map<string, Invalidation>();
  /**
   * For a kind that is redacted on the bus: the full objects that were fetched or written, at their cached versions.
   */
  readonly #unredacted = new Map<string, T>();
  /** The highest resourceVersion that has been read or written. No later list may be older. */
  #newest = 0n;
  /** The last object that came from the bus. A listing is sorted by name, so the next is often much like it. */
  #neighbour: T | undefined;

  constructor(kind: Kind<T>, options: InformerCacheOptions) {
    this.#kind = kind;
    this.#options = { ...options, log: options.log.child({ kind: kind.kind }) };
  }

  get isFresh(): boolean {
    return this.#freshness.isFresh(performance.now());
  }

  async get(ref: Ref, live = this.#options.live): Promise<T | undefined> {
    if (!this.isFresh) return this.#getLive(ref, live);
    if (this.#invalidated.has(keyOf(ref))) return this.refresh(ref, live);
    const cached = this.#store.get(keyOf(ref));
    const isWhole = cached === undefined || (this.#kind.redact?.(cached) ?? cached) === cached;
    return isWhole ? cached : (this.#unredacted.get(keyOf(ref)) ?? this.refresh(ref, live));
  }

  async list(query: Query<T> = {}, live = this.#options.live): Promise<T[]> {
    const invalidated = [...this.#invalidated]
      .filter(([key, { byConflict }]) => {
        const cached = this.#store.get(key);
        return !byConflict || cached === undefined || satisfies(cached, query);
      })
      .map(([key]) => refOf(key))
      .filter(({ namespace }) => !query.namespace || namespace === query.namespace);
    await Promise.all(invalidated.map((ref) => this.refresh(ref, live)));
    return this.isFresh ? this.#store.list(query) : this.#listWhileStale(query, live);
  }

  /** The cached objects, even if stale. */
  peek(query?: Query<T>): T[] {
    return this.#store.peek(query);
  }

  peekAt(ref: Ref): T | undefined {
    return this.#store.get(keyOf(ref));
  }

  async refresh(ref: Ref, live = this.#options.live): Promise<T | undefined> {
    const key = keyOf(ref);
    const [token, cached] = [this.#invalidated.get(key), this.#store.get(key)];
    const object = await this.#getLive(ref, live);
    if (object !== undefined) this.remember(object);
    else if (cached !== undefined) this.rememberDeleted(cached);
    if (this.#invalidated.get(key) === token) this.#invalidated.delete(key);
    return object;
  }

  remember(object: T): void {
    const key = keyOf(object.metadata);
    this.#store.remember(share(object, this.#store.get(key)), performance.now());
    const isCached = this.#store.get(key)?.metadata.resourceVersion === object.metadata.resourceVersion;
    if (this.#kind.redact && isCached) this.#unredacted.set(key, object);
  }

  rememberDeleted(object: T): void {
    this.#store.rememberDeleted(object, performance.now());
  }

  /** Makes the next read of this object go to the API server. */
  invalidate(ref: Ref, { byConflict }: Invalidation = { byConflict: false }): void {
    const earlier = this.#invalidated.get(keyOf(ref));
    this.#invalidated.set(keyOf(ref), { byConflict: byConflict && (earlier?.byConflict ?? true) });
  }

  onChange(listener: (change: Change<T>) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  async follow(signal: AbortSignal): Promise<void> {
    let failures = 0;
    while (!signal.aborted) {
      try {
        await this.#read(signal, () => (failures = 0));
      } catch (error) {
        if (signal.aborted) return;
        if (++failures === 1)
          this.#options.log.info({ cause: messageOf(error) }, "reading the kind from the bus again");
        await sleep(backoff(RETRY, failures), signal);
      }
    }
  }

  /** While the bus is stale, finds changes by listing. It only notifies listeners, since reads are live by then. */
  async pollWhileStale(signal: AbortSignal, { early = false }: PollOptions = {}): Promise<void> {
    let polled: Map<string, T> | undefined;
    while (!signal.aborted) {
      const startedAt = performance.now();
      try {
        polled = this.isFresh ? undefined : await this.#poll(polled ?? byKey(this.#store.list()), signal);
        if (early && this.isFresh && this.#isOverdue) await this.#catchUp(signal);
      } catch (error) {
        if (signal.aborted) return;
        this.#options.log.warn({ cause: messageOf(error) }, "cannot poll the API server");
      }
      await sleep(
        Math.max(POLL_MS, Math.min(performance.now() - startedAt, 10_000) * POLL_DELAY_FACTOR),
        signal,
      );
    }
  }

  async #getLive(ref: Ref, live: LiveReader): Promise<T | undefined> {
    const object = await live.get(this.#kind, ref);
    if (object !== undefined) this.#saw(object);
    return object;
  }

  async #listWhileStale(query: Query<T>, live: LiveReader): Promise<T[]> {
    if (query.likely === undefined) return this.#listRecent(query, live);
    const { selector, names = [] } = query.likely;
    const listed = selector ? await this.#listRecent({ ...query, selector }, live) : [];

    const known = this.#store
      .list(query)
      .filter(({ metadata }) => !selector || !selects(selector, metadata.labels));
    const others = new Set([
      ...known.map(({ metadata }) => keyOf(metadata)),
      ...names.map((name) => keyOf({ namespace: query.namespace, name })),
    ]);
    for (const { metadata } of listed) others.delete(keyOf(metadata));
    const fetched = await Promise.all([...others].map((key) => this.#getLive(refOf(key), live)));
    return [...listed, ...fetched].filter(
      (object): object is T => object !== undefined && satisfies(object, query),
    );
  }

  /** The API server's watch cache takes the place of the bus. It is as current, and filters without reading etcd. */
  async #listRecent(query: Query<T>, live: LiveReader): Promise<T[]> {
    // With no version to go by, only a consistent list is sure not to be far behind.
    const version = this.#newest === 0n ? undefined : String(this.#newest);
    const known = (key: string): T | undefined => this.#store.get(key);
    const objects = await live.list(this.#kind, query, version, known).catch((error: unknown) => {
      if (!isFutureVersion(error)) throw error;
      this.#newest = 0n;
      return live.list(this.#kind, query, undefined, known);
    });
    for (const object of objects) this.#saw(object);
    return objects.filter((object) => !this.#store.isDeleted(object));
  }

  #saw({ metadata }: T): void {
    const version = BigInt(metadata.resourceVersion);
    if (version > this.#newest) this.#newest = version;
  }

  get #isOverdue(): boolean {
    return this.#options.bus.downForMs > 0 || this.#freshness.isOverdue(performance.now());
  }

  /** Reads still come from the cache, so what is newer goes into it, as a write's reply would. */
  async #catchUp(signal: AbortSignal): Promise<void> {
    for (const object of await abortable(this.#listRecent({}, this.#options.live), signal))
      this.remember(object);
  }

  async #poll(previous: ReadonlyMap<string, T>, signal: AbortSignal): Promise<Map<string, T>> {
    const current = byKey(await abortable(this.#listRecent({}, this.#options.live), signal));
    for (const key of new Set([...previous.keys(), ...current.keys()])) {
      for (const change of changesBetween(previous.get(key), current.get(key))) this.#announce(change);
    }
    return current;
  }

  async #read(signal: AbortSignal, onSynced: () => void): Promise<void> {
    // Readers keep the old objects until the new ones are all here.
    let replayed: Replayed<T> | undefined = { objects: new Map(), deletedUids: new Set() };
    const { bus, cluster } = this.#options;
    for await (const item of readTopic(bus.connection, { cluster, kind: this.#kind }, signal)) {
      switch (item.type) {
        case "event": {
          const [key, object] = [keyOf(item.event), await this.#objectOf(item.event)];
          if (replayed === undefined) {
            withinTrace(item.trace, () => this.#store.publish(key, object, item.event.uid));
          } else if (object === undefined) {
            replayed.objects.delete(key);
            replayed.deletedUids.add(item.event.uid);
          } else {
            replayed.objects.set(key, object);
          }
          break;
        }
        case "synced":
          if (replayed !== undefined) this.#store.replace(replayed.objects, replayed.deletedUids);
          replayed = undefined;
          this.#freshness.caughtUp();
          onSynced();
          break;
        case "heartbeat":
          this.#onHeartbeat(item.heartbeat, performance.now());
          break;
      }
    }
  }

  #onHeartbeat(heartbeat: Heartbeat, now: number): void {
    const wasFresh = this.isFresh;
    this.#freshness.onHeartbeat(heartbeat, now);
    if (this.#freshness.isLeftBehind) throw new Error("every heartbeat comes too late");

    // A later listing includes these writes, and after an etcd restore their versions would look newer for ever.
    this.#store.forgetBefore(this.#freshness.listedAt - LISTING_MARGIN_MS);
    // The bus may never report an object that was created and deleted between two listings, so it is read live.
    for (const key of this.#store.forgetBefore(now - CONFIRM_WITHIN_MS)) this.invalidate(refOf(key));
    if (!wasFresh && this.isFresh) this.#options.onFresh();
  }

  async #objectOf(event: ResourceEvent): Promise<T | undefined> {
    if (event.deleted) return undefined;
    const cached = this.#store.get(keyOf(event));
    // Our own writes come back, and so does every object in a replay.
    const { uid, resourceVersion } = cached?.metadata ?? {};
    if (uid === event.uid && resourceVersion === event.resourceVersion) return cached;
    try {
      return (this.#neighbour = share(JSON.parse(event.json) as T, cached ?? this.#neighbour));
    } catch {
      // It is empty if the object is too large for the bus. Any other error would quote the text, so it is not logged.
      return this.#options.live.get(this.#kind, event);
    }
  }

  /** A rule that fails on an object skips only that object, and the other rules still hear of it. */
  #announce(change: Change<T>): void {
    const { setAside, log } = this.#options;
    for (const listener of this.#listeners) {
      try {
        listener(change);
      } catch (error) {
        log.error({ err: error, key: keyOf(change.object.metadata) }, "a wake-up rule failed");
        if (change.after)
          setAside.add(this.#kind, change.after, `a wake-up rule fails on it: ${messageOf(error)}`);
      }
    }
    if (change.after) setAside.note(this.#kind, change.after);
    else setAside.remove(this.#kind, change.object.metadata);
  }
}

function byKey<T extends KubeObject>(objects: readonly T[]): Map<string, T> {
  return new Map(objects.map((object) => [keyOf(object.metadata), object]));
}
