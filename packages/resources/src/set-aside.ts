// An object that Slipway cannot work with is set aside. A marked copy stands for it, so it never looks deleted.
import type { KubeObject } from "./object.ts";

/** Well below the depth at which serialising, cloning or comparing a value overflows the stack. */
export const MAX_NESTING = 256;

/** Stands in a copy for each part that was too deep. */
const CUT = "<cut by Slipway: nested too deep>";
const PATH_PARTS_SHOWN = 8;

type Marked = KubeObject & { readonly setAside?: string };

/** Names the object and says why it is set aside, if it is. */
export function setAsideMessage(object: KubeObject, reason = setAsideReason(object)): string | undefined {
  return reason && `${object.kind} "${object.metadata.name}" is set aside: ${reason}`;
}

export function setAsideReason({ setAside }: Marked): string | undefined {
  return setAside;
}

/** Says where a value is nested too deep, or was cut for that. Such a value must not be stored. */
export function nestingError(value: unknown): string | undefined {
  const path = pathTooDeep(value, MAX_NESTING)?.toReversed().slice(0, PATH_PARTS_SHOWN);
  return path && `it is nested more than ${MAX_NESTING} levels deep, under ${path.join(".").slice(0, 200)}`;
}

/** The object itself, or a marked copy without the parts that are too deep. */
export function withinNesting<T extends KubeObject>(object: T): T {
  const setAside = nestingError(object);
  return setAside === undefined ? object : { ...(cut(object, MAX_NESTING) as T), setAside };
}

/** Stands for an object of which only the metadata can be read. Annotations are left out, as they may hold secrets. */
export function unreadable<T extends KubeObject>({ apiVersion, kind, metadata }: T): T {
  const { annotations: _, ...kept } = metadata;
  const setAside = "it does not have the shape of its kind";
  const copy: Marked & { spec: object } = { apiVersion, kind, metadata: kept, spec: {}, setAside };
  return cut(copy, MAX_NESTING) as T;
}

/** Innermost key first. */
function pathTooDeep(value: unknown, levelsLeft: number): string[] | undefined {
  if (typeof value !== "object" || value === null) return value === CUT ? [] : undefined;
  if (levelsLeft === 0) return [];
  for (const key of Object.keys(value)) {
    const path = pathTooDeep((value as Record<string, unknown>)[key], levelsLeft - 1);
    if (path !== undefined) return [...path, key];
  }
  return undefined;
}

function cut(value: unknown, levelsLeft: number): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (levelsLeft === 0) return CUT;
  return Array.isArray(value)
    ? value.map((item) => cut(item, levelsLeft - 1))
    : Object.fromEntries(Object.entries(value).map(([key, item]) => [key, cut(item, levelsLeft - 1)]));
}
