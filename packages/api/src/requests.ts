// Parses the object that a request names. The table of rights and the handlers share this, so that they mean the same
// object.
import type { Subject } from "./gen/slipway/why/v1/why.ts";
import { isPathSegment } from "@slipway/kube";
import {
  Freight,
  type Kind,
  Promotion,
  RELEASE_KINDS,
  Rollout,
  ROUTE,
  Stage,
  Warehouse,
} from "@slipway/resources";
import { invalidArgument } from "./errors.ts";

const MAX_NAME_LENGTH = 253;
const REFRESHABLE: readonly Kind[] = [Warehouse, Stage, Promotion];
const EXPLAINED = new Map<string, Kind>([
  ...RELEASE_KINDS.filter((kind) => kind !== Freight).map((kind) => [kind.kind, kind] as const),
  [ROUTE, Rollout],
]);

/** An empty name would widen the right that is asked for to the whole collection. */
export function required(field: string, value: string): string {
  if (value === "") throw invalidArgument(`${field} is required`);
  if (value.length > MAX_NAME_LENGTH)
    throw invalidArgument(`${field} is longer than ${MAX_NAME_LENGTH} characters`);
  if (!isPathSegment(value)) throw invalidArgument(`${JSON.stringify(value)} is not a valid ${field}`);
  return value;
}

export function optional(field: string, value: string): string {
  return value && required(field, value);
}

export function refreshableKind(asked: string): Kind {
  const kind = REFRESHABLE.find((each) => each.kind.toLowerCase() === asked.toLowerCase());
  if (kind === undefined) throw invalidArgument("kind must be Warehouse, Stage or Promotion");
  return kind;
}

export function watchableKind(asked: { group: string; kind: string }, kinds: readonly Kind[]): Kind {
  const kind = kinds.find((each) => each.group === asked.group && each.kind === asked.kind);
  if (kind !== undefined) return kind;
  const known = kinds.map((each) => (each.group ? `${each.group}/${each.kind}` : each.kind)).join(", ");
  throw invalidArgument(
    `the gateway does not watch kind "${asked.kind}" of group "${asked.group}"; it can watch ${known}`,
  );
}

export function timelineKinds(namespace: string): Kind[] {
  return RELEASE_KINDS.filter(({ namespaced }) => namespaced || namespace === "");
}

export interface Explained {
  readonly subject: Subject;
  readonly kind: Kind;
  readonly ref: { readonly namespace: string; readonly name: string };
}

export function explainedObject(subject: Subject | undefined): Explained {
  const kind = subject && EXPLAINED.get(subject.kind);
  if (subject === undefined || kind === undefined)
    throw invalidArgument(`the kind must be one of ${[...EXPLAINED.keys()].join(", ")}`);
  const namespace = kind.namespaced ? required("namespace", subject.namespace) : "";
  return { subject, kind, ref: { namespace, name: required("name", subject.name) } };
}
