// What a service reports about a manifest, for `slipway lint`.
import { apiVersionOf, type Kind } from "./kind.ts";
import { intendedName } from "./misspelling.ts";
import type { KubeObject } from "./object.ts";

export interface Finding {
  /**
   * "fault" is lint's word for an error, which keeps the object from working. A note is about something that could not
   * be checked.
   */
  readonly severity: "fault" | "warning" | "note";
  /** Such as `spec.metrics[0].count`. Empty for the object as a whole. */
  readonly field: string;
  readonly message: string;
}

/** The objects that one object can refer to. */
export interface RelatedObjects {
  /** Those of its namespace, or of the cluster, the nearest first. */
  all<T extends KubeObject>(kind: Kind<T>): readonly T[];
  /** Whether `all` is complete, so that an object missing from it is known not to exist. */
  isComplete(kind: Kind): boolean;
  /** For a kind that few objects refer to, or another namespace. Without a namespace, those of any in the files. */
  read<T extends KubeObject>(kind: Kind<T>, namespace: string | undefined): Promise<Listing<T>>;
}

export interface Listing<T> {
  readonly objects: readonly T[];
  readonly isComplete: boolean;
}

/** Is given objects of any kind, and yields nothing for those of other services. */
export type Validate = (
  object: KubeObject,
  related: RelatedObjects,
) => Iterable<Finding> | AsyncIterable<Finding>;

/** The cluster's Secrets, and where Slipway looks for them. */
export interface SecretSource {
  readonly slipwayNamespace: string;
  readonly sharedNamespace: string;
  list<T extends KubeObject>(
    kind: Kind<T>,
    selectors: { labelSelector?: string; fieldSelector?: string },
  ): Promise<T[]>;
}

/** Whether Slipway would find the Secrets that the replaced tool has been using for an object. */
export type CheckCredentials = (object: KubeObject, secretSource: SecretSource) => Promise<Finding[]>;

export function errorAt(field: string, message: string): Finding {
  return { severity: "fault", field, message };
}

export function warningAt(field: string, message: string): Finding {
  return { severity: "warning", field, message };
}

/** Parses a status message of the form `spec.field: detail`. Any other message is reported at the field `fallback`. */
export function errorFromMessage(text: string, fallback: string): Finding {
  const [, field = fallback, message = text] = /^(spec\b[^\s:]*): (.*)$/s.exec(text) ?? [];
  return errorAt(field, message);
}

export function isOfKind<T extends KubeObject>(object: KubeObject, kind: Kind<T>): object is T {
  return object.kind === kind.kind && object.apiVersion === apiVersionOf(kind);
}

export function findRelated<T extends KubeObject>(
  related: RelatedObjects,
  kind: Kind<T>,
  name: string,
): T | undefined {
  return related.all(kind).find(({ metadata }) => metadata.name === name);
}

/** Reports a reference to an object that is missing. */
export function referenceFindings(
  field: string,
  kind: Kind,
  name: string,
  related: RelatedObjects,
): Generator<Finding> {
  const listing = { objects: related.all(kind), isComplete: related.isComplete(kind) };
  return findingsUnlessListed(field, kind, name, listing);
}

export function* findingsUnlessListed(
  field: string,
  kind: Kind,
  name: string,
  { objects, isComplete }: Listing<KubeObject>,
): Generator<Finding> {
  const names = objects.map(({ metadata }) => metadata.name);
  if (names.includes(name)) return;
  const intended = intendedName(name, names);
  const hint = intended === undefined ? "" : `; did you mean "${intended}"?`;
  if (isComplete) yield errorAt(field, `${kind.kind} "${name}" does not exist${hint}`);
  else
    yield {
      severity: hint ? "warning" : "note",
      field,
      message: `${kind.kind} "${name}" is not in these files${hint}`,
    };
}
