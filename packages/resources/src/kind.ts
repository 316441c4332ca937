import type { KubeObject } from "./object.ts";
import { type LabelSelector, selects } from "./selector.ts";
import { unreadable, withinNesting } from "./set-aside.ts";

/** Where the API server keeps one kind, and the type of its objects. */
export interface Kind<T extends KubeObject = KubeObject> {
  /** Empty for the core group. */
  readonly group: string;
  readonly version: string;
  /** Used in this order where the cluster does not serve `version`. `T` must describe them all. */
  readonly otherVersions?: readonly string[];
  readonly kind: string;
  readonly plural: string;
  readonly namespaced: boolean;
  /** Set on a kind that stands for only some objects of another. No read or watch of it finds any others. */
  readonly subset?: Subset;
  /** Drops the fields that no service reads, for kinds too bulky to cache whole. */
  slim?(object: T): T;
  /**
   * Drops fields that must stay off the bus though a service may need them, or returns the same object if there are
   * none. A cache's `get` fetches them from the API server; its `list` does not.
   */
  redact?(object: T): KubeObject;
}

interface Subset {
  readonly of: Kind;
  /** Tells it from the whole kind, on the bus and in metrics. */
  readonly name: string;
  readonly selector: LabelSelector;
}

/** The objects that have a label, as a kind of their own. The API server does the filtering. */
export function subsetOf<T extends KubeObject>(kind: Kind<T>, name: string, label: string): Kind<T> {
  return {
    ...kind,
    subset: { of: kind, name, selector: { matchExpressions: [{ key: label, operator: "Exists" }] } },
  };
}

/** False only for an object that a subset leaves out. */
export function isMemberOf({ subset }: Kind, { metadata }: KubeObject): boolean {
  return subset === undefined || selects(subset.selector, metadata.labels);
}

/** `Pod`, or `Pod-job` for a subset. */
export function subsetName({ kind, subset }: Kind): string {
  return subset ? `${kind}-${subset.name}` : kind;
}

export function apiVersionOf({ group, version }: Kind): string {
  return group === "" ? version : `${group}/${version}`;
}

/** `rollouts.argoproj.io`, or `pods` for the core group. */
export function resourceName({ group, plural }: Kind): string {
  return group === "" ? plural : `${plural}.${group}`;
}

/** The kind's name, followed by its group if an earlier one of `kinds` has the same name. */
export function distinctName(kind: Kind, kinds: readonly Kind[]): string {
  const { group } = kinds.find((each) => each.kind === kind.kind) ?? kind;
  return group === kind.group ? subsetName(kind) : `${subsetName(kind)}.${kind.group}`;
}

export const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

/** The form in which an object is read and cached, which may be set aside. It must never be written back. */
export function trimmed<T extends KubeObject>(kind: Kind<T>, object: T): T {
  return reduced(object, (light) => kind.slim?.(light) ?? light);
}

/** The form in which an object travels on the bus. */
export function published<T extends KubeObject>(kind: Kind<T>, object: T): KubeObject {
  return reduced(object, (light) => {
    const slim = kind.slim?.(light) ?? light;
    return (kind.redact?.(slim) ?? slim) as T;
  });
}

function reduced<T extends KubeObject>(object: T, reduce: (light: T) => T): T {
  const {
    managedFields: _,
    annotations,
    ...metadata
  }: T["metadata"] & { managedFields?: unknown } = object.metadata;
  const { [LAST_APPLIED]: _lastApplied, ...kept } = annotations ?? {};
  const light = {
    ...object,
    metadata: Object.keys(kept).length > 0 ? { ...metadata, annotations: kept } : metadata,
  };
  try {
    return withinNesting(reduce(light));
  } catch {
    return unreadable(light);
  }
}
