// Checks each object against its schema, and with the services' own validation.
import { dirname } from "node:path";
import {
  errorAt,
  type Finding,
  type Kind,
  type KubeObject,
  type Listing,
  type Path,
  pathOf,
  type RelatedObjects,
  type Validate,
} from "@slipway/resources";
import { groupOf } from "./api-versions.ts";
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
  /** Lists a kind in the cluster. Absent without one. */
  readonly list?: (kind: Kind, namespace: string | undefined) => Promise<Listing<KubeObject>>;
}

interface Condition {
  readonly type?: string;
  readonly status?: string;
  readonly reason?: string;
  readonly message?: string;
}

/** The field of a finding that repeats what a controller reports. */
export const LIVE_FIELD = "status.conditions";
const INVALID_SPEC = "InvalidSpec";

/** One list of findings for each entry of a kind that Slipway reads, or that looks like one. */
export async function check(
  entries: readonly Entry[],
  context: LintContext,
  validators: readonly Validate[],
): Promise<LocatedFinding[][]> {
  const all = entries.map((entry) => ({ ...entry, ...checkSchema(entry.object) }));
  const byKind = new Map<string, Entry[]>();
  for (const entry of [...all, ...context.others]) {
    const { kind, metadata } = entry.object;
    if (typeof metadata.name !== "string") continue;
    if (byKind.get(kind)?.push(entry) === undefined) byKind.set(kind, [entry]);
  }

  async function findingsOf(entry: (typeof all)[number]): Promise<LocatedFinding[]> {
    const { object, source, findings: schemaFindings } = entry;
    const { name, namespace } = object.metadata;
    const related: RelatedObjects = {
      all: (kind) => relatedTo(entry, kind, namespace, byKind.get(kind.kind) ?? []),
      isComplete: (kind) => context.isComplete(kind, namespace),
      async read(kind, within) {
        const { objects = [], isComplete = false } = (await context.list?.(kind, within)) ?? {};
        const inFiles = (byKind.get(kind.kind) ?? []).filter((each) => each.source);
        const candidates = [...inFiles, ...objects.map((live) => ({ object: live }))];
        // The nearest hides the others of its name, as a file does its live object.
        const farthestFirst = relatedTo(entry, kind, within, candidates).toReversed();
        const byName = new Map(farthestFirst.map((each) => [each.metadata.name, each]));
        return { objects: [...byName.values()], isComplete };
      },
    };
    const findings = [...schemaFindings];
    for (const validate of validators)
      for (const finding of await collectFindings(() => validate(object, related), schemaFindings.length > 0))
        if (!schemaFindings.some((each) => isAtOrAround(finding.field, each.field))) findings.push(finding);
    if (source === undefined) findings.push(...liveErrors(object, findings));

    const distinct = new Map(findings.map((finding) => [`${finding.field} ${finding.message}`, finding]));
    return [...distinct.values()].map((finding) => ({
      file: source?.file,
      line: source?.lineOf(pathOf(finding.field)),
      kind: object.kind,
      namespace,
      name,
      ...finding,
    }));
  }

  return Promise.all(all.filter(({ isOurs, findings }) => isOurs || findings.length > 0).map(findingsOf));
}

/** What its controller has found wrong with a live object, unless the checks have found it too. */
function liveErrors(object: KubeObject, found: readonly Finding[]): Finding[] {
  const { status } = object as { status?: { conditions?: readonly Condition[] } };
  return (status?.conditions ?? [])
    .filter(({ type, status: holds, reason }) =>
      type === INVALID_SPEC ? holds === "True" : reason === INVALID_SPEC,
    )
    .filter(
      ({ message = "" }) =>
        !found.some((each) => each.severity === "fault" && message.includes(each.message)),
    )
    .map(({ message = "" }) => errorAt(LIVE_FIELD, `its controller reports ${INVALID_SPEC}: ${message}`));
}

/** A folder can hold several versions of one thing, so those of the same file and folder come first. */
function relatedTo<T extends KubeObject>(
  { source }: Entry,
  kind: Kind<T>,
  namespace: string | undefined,
  candidates: readonly Entry[],
): T[] {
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
    .filter((each): each is T => groupOf(each.apiVersion) === kind.group);
}

/** Validators assume the schema, so they can throw on an object that breaks it, or that refers to one that does. */
async function collectFindings(
  validate: () => ReturnType<Validate>,
  breaksSchema: boolean,
): Promise<Finding[]> {
  const findings: Finding[] = [];
  try {
    for await (const finding of validate()) findings.push(finding);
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
