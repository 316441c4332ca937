// Puts each object to its schema and to the services' own validation.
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
import { shaped } from "./shape.ts";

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
  surroundings: LintContext,
  validators: readonly Validate[],
): LocatedFinding[][] {
  const all = entries.map((entry) => ({ ...entry, ...shaped(entry.object) }));
  const byKind = new Map<string, Entry[]>();
  for (const entry of [...all, ...surroundings.others]) {
    const { kind, metadata } = entry.object;
    if (typeof metadata.name !== "string") continue;
    if (byKind.get(kind)?.push(entry) === undefined) byKind.set(kind, [entry]);
  }

  return all
    .filter(({ isOurs, remarks }) => isOurs || remarks.length > 0)
    .map((entry) => {
      const { object, source, remarks: ofShape } = entry;
      const { name, namespace } = object.metadata;
      const related: RelatedObjects = {
        all: (kind) => neighboursOf(entry, kind, byKind.get(kind.kind) ?? []),
        isComplete: (kind) => surroundings.isComplete(kind, namespace),
      };
      const further = validators
        .flatMap((validate) => collected(() => validate(object, related), ofShape.length > 0))
        .filter(({ field }) => !ofShape.some((each) => isAtOrAround(field, each.field)));
      return [...ofShape, ...further]
        .filter(
          (remark, index, list) =>
            list.findIndex((each) => each.field === remark.field && each.message === remark.message) ===
            index,
        )
        .map((remark) => ({
          file: source?.file,
          line: source?.lineOf(pathOf(remark.field)),
          kind: object.kind,
          namespace,
          name,
          ...remark,
        }));
    });
}

/** A folder can hold several versions of one thing, so those of the same file and folder come first. */
function neighboursOf<T extends KubeObject>(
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

/** The services trust the schema, so they can trip over an object that breaks it, or over such a neighbour. */
function collected(validate: () => Iterable<Finding>, isMisshapen: boolean): Finding[] {
  const remarks: Finding[] = [];
  try {
    for (const remark of validate()) remarks.push(remark);
  } catch (error) {
    if (!isMisshapen)
      remarks.push(
        errorAt("", `cannot be checked, perhaps for a fault in what it names: ${(error as Error).message}`),
      );
  }
  return remarks;
}

function isAtOrAround(field: string, faulty: string): boolean {
  const [path, other] = [pathOf(field), pathOf(faulty)];
  return other.length - path.length <= 1 && path.every((key, depth) => key === (other[depth] ?? key));
}
