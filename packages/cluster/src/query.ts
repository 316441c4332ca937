import { type KubeClient, isNotFound, isPathSegment } from "@slipway/kube";
import {
  controllerOf,
  formatSelector,
  type Kind,
  type KubeObject,
  type LabelSelector,
  namespaceOf,
  type Ref,
  selects,
  trimmed,
} from "@slipway/resources";

/** The values under which an object is found. Define one once, at module level: a cache builds it on first use. */
export type Index<T> = (object: T) => readonly string[];

export interface Query<T> {
  readonly namespace?: string | undefined;
  /** Objects found under any of these values. */
  readonly where?: { readonly index: Index<T>; readonly values: readonly string[] };
  /** Give a selector where one is known, to keep a live read small. */
  readonly selector?: LabelSelector | undefined;
}

/** Where observations come from. Objects are trimmed and shared: never change one, or write one back. */
export interface Reader {
  get<T extends KubeObject>(kind: Kind<T>, ref: Ref): Promise<T | undefined>;
  /** In no particular order. From a cache, objects of a kind with `redact` may lack what it drops. */
  list<T extends KubeObject>(kind: Kind<T>, query?: Query<T>): Promise<T[]>;
}

export const byNamespace: Index<KubeObject> = (object) => [namespaceOf(object)];

/** The UID of the controlling owner. An object with none is found under `orphansIn(its namespace)`. */
export const byController: Index<KubeObject> = (object) => [
  controllerOf(object)?.uid ?? orphansIn(namespaceOf(object)),
];

export function orphansIn(namespace: string): string {
  return `${namespace}/`;
}

export function controlledBy(...owners: readonly KubeObject[]): Query<KubeObject> {
  return {
    namespace: owners[0]?.metadata.namespace,
    where: { index: byController, values: owners.map(({ metadata }) => metadata.uid) },
  };
}

export function satisfies<T extends KubeObject>(
  object: T,
  { namespace, where, selector }: Query<T>,
): boolean {
  return (
    (!namespace || object.metadata.namespace === namespace) &&
    (where === undefined || where.index(object).some((value) => where.values.includes(value))) &&
    (selector === undefined || selects(selector, object.metadata.labels))
  );
}

/** Reads straight from the API server. */
export class LiveReader implements Reader {
  readonly #client: KubeClient;

  constructor(client: KubeClient) {
    this.#client = client;
  }

  async get<T extends KubeObject>(kind: Kind<T>, ref: Ref): Promise<T | undefined> {
    const object = await this.#client.get(kind, ref);
    return object && trimmed(kind, object);
  }

  async list<T extends KubeObject>(kind: Kind<T>, query: Query<T> = {}): Promise<T[]> {
    const { namespace, where, selector } = query;
    if (where?.values.length === 0 || (namespace && !isPathSegment(namespace))) return [];

    const found: T[] = [];
    try {
      for await (const { items } of this.#client.pages(kind, {
        namespace,
        labelSelector: selector && formatSelector(selector),
      })) {
        found.push(...items.map((item) => trimmed(kind, item)).filter((item) => satisfies(item, query)));
      }
    } catch (error) {
      if (!isNotFound(error)) throw error;
    }
    return found;
  }
}
