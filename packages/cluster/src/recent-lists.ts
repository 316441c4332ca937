import { type Kind, type KubeObject, type Ref } from "@slipway/resources";
import { isFutureVersion, type LiveReader } from "./live-reader.ts";
import { OUTAGE_TIMERS } from "./outage-timers.ts";
import type { Query } from "./query.ts";

/**
 * Lists a kind that is too large to cache. The API server's watch cache answers, which is what feeds the bus too, and
 * which applies a selector without reading the whole namespace from etcd. No list is older than a write made here.
 */
export class RecentLists<T extends KubeObject> {
  readonly #kind: Kind<T>;
  /** The highest resourceVersion that has been read or written. */
  #newest = 0n;
  /** By namespace, oldest first: when it last had a write whose resourceVersion is not known. */
  readonly #blindWrites = new Map<string, number>();

  constructor(kind: Kind<T>) {
    this.#kind = kind;
  }

  async list(query: Query<T> = {}, live: LiveReader): Promise<T[]> {
    this.#forgetOldWrites();
    const mustBeConsistent = query.namespace
      ? this.#blindWrites.has(query.namespace)
      : this.#blindWrites.size > 0;
    const objects = await live
      .list(this.#kind, query, mustBeConsistent ? undefined : String(this.#newest))
      .catch((error: unknown) => {
        if (!isFutureVersion(error)) throw error;
        this.#newest = 0n;
        return live.list(this.#kind, query);
      });
    for (const object of objects) this.saw(object);
    return objects;
  }

  saw({ metadata }: T): void {
    const version = BigInt(metadata.resourceVersion);
    if (version > this.#newest) this.#newest = version;
  }

  /** The namespace is listed from etcd for as long as a cache may be behind without counting as stale. */
  invalidate({ namespace = "" }: Ref): void {
    this.#blindWrites.delete(namespace);
    this.#blindWrites.set(namespace, performance.now());
  }

  #forgetOldWrites(): void {
    for (const [namespace, at] of this.#blindWrites) {
      if (performance.now() - at < OUTAGE_TIMERS.staleMs) return;
      this.#blindWrites.delete(namespace);
    }
  }
}
