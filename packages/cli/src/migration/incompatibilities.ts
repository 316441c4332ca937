// Finds what in a manifest the replaced tools would reject or ignore.
import {
  controllerOf,
  dotted,
  FROZEN_ANNOTATION,
  KARGO_GROUP,
  type KubeObject,
  type Path,
} from "@slipway/resources";
import { holderOf } from "./holder.ts";

/** Annotations that Slipway writes for itself, and that no other tool reads. */
const BOOKKEEPING = ["slipway/migrated-from", "slipway/promotion-requests", "slipway/replicas-defaulted"];
/** Annotations that hold releases back. */
const GATES = [FROZEN_ANNOTATION, "slipway/promotion-windows"];

const OLDER_FIELDS: readonly (readonly [where: RegExp, instead: string])[] = [
  [/^Warehouse .*\.allowTags$/, "allowTagsRegexes"],
  [/^Warehouse .*\.ignoreTags$/, "ignoreTagsRegexes"],
  [/^Warehouse .*\.image\.semverConstraint$/, "constraint"],
  [/^Warehouse .*\.image\.gitRepoURL$/, "nothing"],
  [/^Project spec\.promotionPolicies$/, "a ProjectConfig"],
  [/^ProjectConfig spec\.promotionPolicies\.\d+\.stage$/, "stageSelector.name"],
];
const OLDER_EXPRESSIONS: readonly (readonly [text: RegExp, instead: string])[] = [
  [/\$\{\{[^}]*(?<![\w.])secrets[.[]/, "secret(NAME)"],
  [/\$\{\{[^}]*outputs[^}]*\.prNumber\b/, "pr.id"],
];

export function incompatibilitiesOf(object: KubeObject, instanceId: string): string[] {
  if (controllerOf(object) !== undefined) return [];
  const { labels = {}, annotations = {} } = object.metadata;
  const { spec } = object as { spec?: object };
  const isKargos = object.apiVersion.startsWith(KARGO_GROUP);
  const found = holderOf(object) === instanceId ? ["is given to Slipway; run `slipway migrate --back`"] : [];
  for (const key of Object.keys(labels))
    if (key.startsWith("slipway/")) found.push(`the label ${key} is Slipway's own`);

  for (const [path, value] of fieldsIn({ metadata: { annotations }, spec }, [])) {
    const key = String(path.at(-1));
    if (key.startsWith("slipway/") && !BOOKKEEPING.includes(key))
      found.push(`${dotted(path)} is Slipway's own`);
    const [, instead] =
      OLDER_FIELDS.find(([where]) => where.test(`${object.kind} ${path.join(".")}`)) ??
      OLDER_EXPRESSIONS.find(
        ([text]) => isKargos && path[0] === "spec" && typeof value === "string" && text.test(value),
      ) ??
      [];
    if (instead) found.push(`${dotted(path)} is an older spelling; Kargo now has ${instead} for it`);
  }
  return found;
}

export function gatesOf({ metadata: { annotations = {} } }: KubeObject): string[] {
  return GATES.filter((key) => key in annotations);
}

function* fieldsIn(value: unknown, path: Path): Generator<[Path, unknown]> {
  if (typeof value !== "object" || value === null) return;
  for (const [key, child] of Object.entries(value) as [string, unknown][]) {
    const at = [...path, Array.isArray(value) ? Number(key) : key];
    yield [at, child];
    yield* fieldsIn(child, at);
  }
}
