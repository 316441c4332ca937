import { isDeleting, keyOf, type KubeObject } from "@slipway/resources";
import { byNamespace, type Index, type Query, satisfies, valuesOf } from "./query.ts";
import type { SetAsideError } from "./set-aside.ts";

/** A creation has no `before`, and a deletion no `after`. An object replaced under its name gives one of each. */
export interface Change<T> {
  /** `after`, or the last state of a deleted object. */
  readonly object: T;
  readonly before: T | undefined;
  readonly after: T | undefined;
}

interface Known<T> {
  /** For a deletion, the last state known. */
  readonly object: T;
  readonly deleted: boolean;
}

interface Remembered<T> extends Known<T> {
  readonly at: number;
}

/** Enough to outlast any API reply that is still in flight. */
const DELETED_UIDS_KEPT = 2000;
/** The value under which an index keeps the objects that it fails on. */
const UNINDEXED = "\0";

/**
 * The objects of one kind as the bus published them, overlaid with write-through entries from the API server's
 * replies. A reader therefore never sees a copy older than its own last write.
 */
export class Store<T extends KubeObject> {
  #published = new Map<string, T>();
  readonly #remembered = new Map<string, Remembered<T>>();
  readonly #deletedUids = new Set<string>();
  readonly #indexes = new Map<Index<T>, Map<string, Set<string>>>();
  readonly #onChange: (change: Change<T>) => void;
  readonly #onUnindexed: (error: SetAsideError) => void;

  constructor(onChange: (change: Change<T>) => void, onUnindexed: (error: SetAsideError) => void = () => {}) {
    this.#onChange = onChange;
    this.#onUnindexed = onUnindexed;
  }

  get(key: string): T | undefined {
    const remembered = this.#remembered.get(key);
    if (remembered === undefined) return this.#published.get(key);
    return remembered.deleted ? undefined : remembered.object;
  }

  /** Whether this copy is from before a deletion that was made or seen here. */
  isDeleted(object: T): boolean {
    const known = this.#remembered.get(keyOf(object.metadata));
    return known?.deleted === true && !supersedes(object, known);
  }

  /** Throws if the query's index failed on an object that might match. */
  list(query: Query<T> = {}): T[] {
    const { where } = query;
    return this.peek(where ? { ...query, where: { ...where, values: [...where.values, UNINDEXED] } } : query);
  }

  /** Leaves out the objects that the query's index failed on. */
  peek(query: Query<T> = {}): T[] {
    const where =
      query.where ?? (query.namespace ? { index: byNamespace, values: [query.namespace] } : undefined);
    const keys = where
      ? new Set(where.values.flatMap((value) => [...(this.#index(where.index).get(value) ?? [])]))
      : this.#keys();
    const found: T[] = [];
    for (const key of keys) {
      const object = this.get(key);
      if (object !== undefined && satisfies(object, query)) found.push(object);
    }
    return found;
  }

  /** Applies an event from the bus: the object's new state, or the deletion of the object with this UID. */
  publish(key: string, object: T | undefined, uid: string): void {
    this.#update(key, () => {
      if (object === undefined) {
        this.#published.delete(key);
        this.#noteDeleted(uid);
      } else {
        this.#published.set(key, object);
        // An etcd restore brings deleted objects back.
        this.#deletedUids.delete(uid);
      }
      this.#dropIfOvertaken(key);
    });
  }

  /** Applies a full replay from the bus: every object, and the UIDs of recent deletions. */
  replace(objects: Map<string, T>, deletedUids: ReadonlySet<string>): void {
    const before = new Map([...this.#keys(), ...objects.keys()].map((key) => [key, this.get(key)]));
    this.#published = objects;
    for (const uid of deletedUids) this.#noteDeleted(uid);
    for (const { metadata } of objects.values()) this.#deletedUids.delete(metadata.uid);
    for (const key of this.#remembered.keys()) this.#dropIfOvertaken(key);
    this.#indexes.clear();
    for (const [key, old] of before)
      for (const change of changesBetween(old, this.get(key))) this.#onChange(change);
  }

  /** Adds a write-through entry for an object that the API server returned. */
  remember(object: T, now: number): void {
    const key = keyOf(object.metadata);
    const known = this.#known(key);
    if (this.#deletedUids.has(object.metadata.uid) || (known && !supersedes(object, known))) return;
    this.#update(key, () => this.#remembered.set(key, { object, deleted: false, at: now }));
  }

  /** Adds a write-through entry for an object that is deleted or terminating. */
  rememberDeleted(object: T, now: number): void {
    const key = keyOf(object.metadata);
    const deletion = { object, deleted: true, at: now };
    const known = this.#known(key);
    if (known === undefined && this.#deletedUids.has(object.metadata.uid)) return;
    if (known && supersedes(known.object, deletion)) return;
    this.#update(key, () => this.#remembered.set(key, deletion));
  }

  /** Drops write-through entries older than `time`, so that reads use the bus's copy again. Returns their keys. */
  forgetBefore(time: number): string[] {
    const keys = [...this.#remembered].filter(([, { at }]) => at < time).map(([key]) => key);
    for (const key of keys) this.#update(key, () => this.#remembered.delete(key));
    return keys;
  }

  #known(key: string): Known<T> | undefined {
    const published = this.#published.get(key);
    return this.#remembered.get(key) ?? (published && { object: published, deleted: false });
  }

  #keys(): Set<string> {
    return new Set([...this.#published.keys(), ...this.#remembered.keys()]);
  }

  #dropIfOvertaken(key: string): void {
    const remembered = this.#remembered.get(key);
    if (remembered === undefined) return;
    const published = this.#published.get(key);
    const overtaken =
      published === undefined
        ? this.#deletedUids.has(remembered.object.metadata.uid)
        : supersedes(published, remembered) ||
          (!remembered.deleted && !isNewer(remembered.object, published));
    if (overtaken) this.#remembered.delete(key);
  }

  #noteDeleted(uid: string): void {
    this.#deletedUids.add(uid);
    const [oldest] = this.#deletedUids;
    if (this.#deletedUids.size > DELETED_UIDS_KEPT && oldest !== undefined) this.#deletedUids.delete(oldest);
  }

  #update(key: string, change: () => void): void {
    const before = this.get(key);
    change();
    const after = this.get(key);
    if (before === after) return;
    for (const [index, entries] of this.#indexes) {
      for (const value of before ? this.#valuesOf(before, index) : []) removeEntry(entries, value, key);
      for (const value of after ? this.#valuesOf(after, index) : []) addEntry(entries, value, key);
    }
    for (const each of changesBetween(before, after)) this.#onChange(each);
  }

  #valuesOf(object: T, index: Index<T>): readonly string[] {
    try {
      return valuesOf(object, index);
    } catch (error) {
      this.#onUnindexed(error as SetAsideError);
      return [UNINDEXED];
    }
  }

  #index(index: Index<T>): Map<string, Set<string>> {
    let entries = this.#indexes.get(index);
    if (entries === undefined) {
      entries = new Map();
      for (const object of this.list())
        for (const value of this.#valuesOf(object, index)) addEntry(entries, value, keyOf(object.metadata));
      this.#indexes.set(index, entries);
    }
    return entries;
  }
}

export function changesBetween<T extends KubeObject>(
  before: T | undefined,
  after: T | undefined,
): Change<T>[] {
  if (before && after && before.metadata.uid === after.metadata.uid) {
    return before.metadata.resourceVersion === after.metadata.resourceVersion
      ? []
      : [{ object: after, before, after }];
  }
  return [
    ...(before ? [{ object: before, before, after: undefined }] : []),
    ...(after ? [{ object: after, before: undefined, after }] : []),
  ];
}

/**
 * A deletion is superseded by a new object of that name, or by a terminating copy, but never by a copy from before it.
 */
function supersedes<T extends KubeObject>(object: T, known: Known<T>): boolean {
  const isOlderCopy =
    known.deleted && object.metadata.uid === known.object.metadata.uid && !isDeleting(object);
  return isNewer(object, known.object) && !isOlderCopy;
}

/** Within one kind, resourceVersions are integers that only grow. */
function isNewer({ metadata: a }: KubeObject, { metadata: b }: KubeObject): boolean {
  return BigInt(a.resourceVersion) > BigInt(b.resourceVersion);
}

function addEntry(entries: Map<string, Set<string>>, value: string, key: string): void {
  entries.set(value, (entries.get(value) ?? new Set<string>()).add(key));
}

function removeEntry(entries: Map<string, Set<string>>, value: string, key: string): void {
  const keys = entries.get(value);
  if (keys?.delete(key) && keys.size === 0) entries.delete(value);
}
