import { messageOf } from "@slipway/async";
import {
  controllerOf,
  type Kind,
  type KubeObject,
  type LabelSelector,
  namespaceOf,
  type Ref,
  selects,
} from "@slipway/resources";
import { SetAsideError } from "./set-aside.ts";

/** The values under which an object is found. Define one once, at module level: a cache builds it on first use. */
export type Index<T> = (object: T) => readonly string[];

export interface Query<T> {
  readonly namespace?: string | undefined;
  /** Objects found under any of these values. */
  readonly where?: { readonly index: Index<T>; readonly values: readonly string[] };
  /** Give a selector where one is known, to keep a live read small. */
  readonly selector?: LabelSelector | undefined;
  /**
   * For a kind that is not cached: the API server's watch cache may answer, which is what feeds the bus too. A consistent
   * list can have to read every object of the namespace from etcd.
   */
  readonly mayLag?: boolean;
  /** Any further test. Applied here, it spares a live read the known objects that fail it. */
  readonly filter?: (object: T) => boolean;
  /**
   * Where to look while the cache is stale, when no selector is sure to match all that `where` finds. Only objects with
   * these labels or names are then read, and those that the cache last knew.
   */
  readonly likely?: { readonly selector?: LabelSelector | undefined; readonly names?: readonly string[] };
}

/** Where observations come from. Objects are trimmed and shared: never change one, or write one back. */
export interface Reader {
  /** A view of a cluster throws `SetAsideError` for an object that is set aside. */
  get<T extends KubeObject>(kind: Kind<T>, ref: Ref): Promise<T | undefined>;
  /**
   * In no particular order. From a cache, objects of a kind with `redact` may lack what it drops. An object that is set
   * aside is listed as its marked copy.
   */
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

/** Throws `SetAsideError` if the index fails on an object that might match: leaving it out would say that it is gone. */
export function satisfies<T extends KubeObject>(
  object: T,
  { namespace, where, selector, filter }: Query<T>,
): boolean {
  return (
    (!namespace || object.metadata.namespace === namespace) &&
    (selector === undefined || selects(selector, object.metadata.labels)) &&
    (filter === undefined || filter(object)) &&
    (where === undefined || valuesOf(object, where.index).some((value) => where.values.includes(value)))
  );
}

export function valuesOf<T extends KubeObject>(object: T, index: Index<T>): readonly string[] {
  try {
    return index(object);
  } catch (error) {
    throw new SetAsideError(object, `it cannot be indexed: ${messageOf(error)}`);
  }
}
