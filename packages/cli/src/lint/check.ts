// Checks each object against its schema, and with the services' own validation.
import { dirname } from "node:path";
import {
  errorAt,
  type Finding,
  isOfKind,
  type Kind,
  type KubeObject,
  type Path,
  pathOf,
  type RelatedObjects,
  type Validate,
} from "@slipway/resources";
import { checkSchema } from "./schema.ts";

export interface Entry {
  readonly object: KubeObject;
  /** Absent for a live object. */
  readonly source?: { readonly file: string; readonly lineOf: (path: Path) => number };
}

export interface LocatedFinding extends Finding {
  readonly file?: string | undefined;
  readonly line?: number | undefined;
  readonly kind?: string;
  readonly namespace?: string | undefined;
  readonly name?: string;
}

export interface LintContext {
  /** Objects that can be referred to, and are not themselves checked. */
  readonly others: readonly Entry[];
  readonly isComplete: (kind: Kind, namespace: string | undefined) => boolean;
}

/** One list of findings for each entry of a kind that Slipway reads, or that looks like one. */
export function check(
  entries: readonly Entry[],
  context: LintContext,
  validators: readonly Validate[],
): LocatedFinding[][] {
  const all = entries.map((entry) => ({ ...entry, ...checkSchema(entry.object) }));
  const byKind = new Map<string, Entry[]>();
  for (const entry of [...all, ...context.others]) {
    const { kind, metadata } = entry.object;
    if (typeof metadata.name !== "string") continue;
    if (byKind.get(kind)?.push(entry) === undefined) byKind.set(kind, [entry]);
  }

  return all
    .filter(({ isOurs, findings }) => isOurs || findings.length > 0)
    .map((entry) => {
      const { object, source, findings: schemaFindings } = entry;
      const { name, namespace } = object.metadata;
      const related: RelatedObjects = {
        all: (kind) => relatedTo(entry, kind, byKind.get(kind.kind) ?? []),
        isComplete: (kind) => context.isComplete(kind, namespace),
      };
      const further = validators
        .flatMap((validate) => collectFindings(() => validate(object, related), schemaFindings.length > 0))
        .filter(({ field }) => !schemaFindings.some((each) => isAtOrAround(field, each.field)));
      return [...schemaFindings, ...further]
        .filter(
          (finding, index, list) =>
            list.findIndex((each) => each.field === finding.field && each.message === finding.message) ===
            index,
        )
        .map((finding) => ({
          file: source?.file,
          line: source?.lineOf(pathOf(finding.field)),
          kind: object.kind,
          namespace,
          name,
          ...finding,
        }));
    });
}

/** A folder can hold several versions of one thing, so those of the same file and folder come first. */
function relatedTo<T extends KubeObject>(
  { object, source }: Entry,
  kind: Kind<T>,
  candidates: readonly Entry[],
): T[] {
  const { namespace } = object.metadata;
  const distance = ({ source: other }: Entry): number =>
    !other || !source
      ? 3
      : other.file === source.file
        ? 0
        : dirname(other.file) === dirname(source.file)
          ? 1
          : 2;
  return candidates
    .filter(
      ({ object: { metadata } }) =>
        !kind.namespaced || !namespace || (metadata.namespace ?? namespace) === namespace,
    )
    .toSorted((a, b) => distance(a) - distance(b))
    .map((each) => each.object)
    .filter((each) => isOfKind(each, kind));
}

/** Validators assume the schema, so they can throw on an object that breaks it, or that refers to one that does. */
function collectFindings(validate: () => Iterable<Finding>, breaksSchema: boolean): Finding[] {
  const findings: Finding[] = [];
  try {
    for (const finding of validate()) findings.push(finding);
  } catch (error) {
    if (!breaksSchema)
      findings.push(
        errorAt("", `cannot be checked, perhaps for a fault in what it names: ${(error as Error).message}`),
      );
  }
  return findings;
}

function isAtOrAround(field: string, invalidField: string): boolean {
  const [path, other] = [pathOf(field), pathOf(invalidField)];
  return other.length - path.length <= 1 && path.every((key, depth) => key === (other[depth] ?? key));
}
