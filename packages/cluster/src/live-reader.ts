import { childSignal, FairQueue, type FairQueueOptions } from "@slipway/async";
import { ApiError, isNotFound, isPathSegment, type KubeClient, UnreachableError } from "@slipway/kube";
import {
  allOf,
  formatSelector,
  isMemberOf,
  keyOf,
  type Kind,
  type KubeObject,
  type Ref,
  subsetName,
  trimmed,
} from "@slipway/resources";
import { type Query, type Reader, satisfies } from "./query.ts";
import type { SetAsideObjects } from "./set-aside.ts";
import { share } from "./share.ts";

/** How many reads may be in flight, in all and for one namespace. Neither kind of reader can use the other's places. */
export const LIVE_READS = {
  passes: { concurrency: 64, perTenant: 16 },
  viewers: { concurrency: 6, perTenant: 2 },
} as const;

const MAX_WAIT_MS = 30_000;

/** Reads straight from the API server. Namespaces take turns, and those who wait for the same read share it. */
export class LiveReader implements Reader {
  readonly #client: KubeClient;
  readonly #turns: FairQueue;
  readonly #setAside: SetAsideObjects | undefined;
  /** Only reads that have not been sent, so that nobody gets an answer that was requested before they asked. */
  readonly #waiting = new Map<string, Promise<unknown>>();

  constructor(client: KubeClient, limits: FairQueueOptions = LIVE_READS.passes, setAside?: SetAsideObjects) {
    this.#client = client;
    this.#turns = new FairQueue(limits);
    this.#setAside = setAside;
  }

  get<T extends KubeObject>(kind: Kind<T>, ref: Ref): Promise<T | undefined> {
    return this.#shared(kind, ref.namespace, `get ${keyOf(ref)}`, async () => {
      const object = await this.#client.get(kind, ref);
      if (object === undefined) this.#setAside?.remove(kind, ref);
      return object && isMemberOf(kind, object) ? this.#admitted(kind, object) : undefined;
    });
  }

  /**
   * By default the list is consistent, for which the API server may scan the whole namespace in etcd, whatever the
   * selector. With `notOlderThan` it answers from its watch cache, once that has reached the version. `known` gives
   * copies that are in memory already, whose equal parts the result then shares.
   */
  async list<T extends KubeObject>(
    kind: Kind<T>,
    query: Query<T> = {},
    notOlderThan?: string,
    known?: (key: string) => T | undefined,
  ): Promise<T[]> {
    const { namespace, where } = query;
    const selector = allOf(query.selector, kind.subset?.selector);
    if (where?.values.length === 0 || (namespace && !isPathSegment(namespace))) return [];

    const options = { namespace, labelSelector: selector && formatSelector(selector), notOlderThan };
    const all = await this.#shared(kind, namespace, `list ${JSON.stringify(options)}`, async () => {
      const found: T[] = [];
      try {
        for await (const { items } of this.#client.pages(kind, options))
          for (const item of items)
            found.push(share(this.#admitted(kind, item), known?.(keyOf(item.metadata))));
      } catch (error) {
        if (!isNotFound(error)) throw error;
      }
      return found;
    });
    return all.filter((object) => satisfies(object, query));
  }

  #admitted<T extends KubeObject>(kind: Kind<T>, raw: T): T {
    const object = trimmed(kind, raw);
    this.#setAside?.note(kind, object);
    return object;
  }

  #shared<Reply>(kind: Kind, tenant = "", request: string, send: () => Promise<Reply>): Promise<Reply> {
    const key = `${kind.group}/${subsetName(kind)} ${request}`;
    const waiting = this.#waiting.get(key) as Promise<Reply> | undefined;
    if (waiting !== undefined) return waiting;

    const { signal, abort } = childSignal(undefined, MAX_WAIT_MS);
    const reply = this.#turns
      .enter(tenant, signal)
      .finally(() => {
        this.#waiting.delete(key);
        abort();
      })
      .then(
        (leave) => send().finally(leave),
        () => Promise.reject(new UnreachableError(`too many reads of ${kind.plural} are waiting for it`)),
      );
    this.#waiting.set(key, reply);
    return reply;
  }
}

/** The API server has not reached the version that was asked for, as after an etcd restore. */
export function isFutureVersion(error: unknown): boolean {
  return error instanceof ApiError && error.status === 504;
}
