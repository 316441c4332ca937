import type { Argument, Rollout, RolloutArgument, RolloutStatus } from "@slipway/resources";
import { PlanError } from "../observed.ts";

export interface ArgContext {
  readonly rollout: Rollout;
  /** As this pass has it, which can be ahead of the stored one. */
  readonly status?: RolloutStatus;
  readonly latest: { readonly hash: string };
  readonly stable: { readonly hash: string };
}

/** Turns a Rollout's args into plain values. One with neither a value nor a source is left to the template. */
export function resolveArgs(args: readonly RolloutArgument[], context: ArgContext): Argument[] {
  return args.map(({ name, value, valueFrom }) => {
    if (valueFrom?.podTemplateHashValue !== undefined)
      return { name, value: hashValue(valueFrom.podTemplateHashValue, context) };
    if (valueFrom?.fieldRef !== undefined)
      return { name, value: fieldValue(valueFrom.fieldRef.fieldPath, context) };
    return { name, value };
  });
}

function hashValue(which: string, { latest, stable }: ArgContext): string {
  if (which === "Latest") return latest.hash;
  if (which === "Stable") return stable.hash;
  throw new PlanError(`podTemplateHashValue must be Stable or Latest, not "${which}"`);
}

function fieldValue(path: string, { rollout, status = {} }: ArgContext): string {
  return path.startsWith("metadata") ? metadataValue(path, rollout) : valueAt(path, { ...rollout, status });
}

/** The paths of the downward API. */
function metadataValue(path: string, { metadata }: Rollout): string {
  const [, field, map, key = ""] =
    /^metadata\.(?:(name|namespace|uid)|(labels|annotations)\['(.+)'\])$/.exec(path) ?? [];
  if (field !== undefined) return metadata[field as "name" | "namespace" | "uid"] ?? "";
  if (map === undefined) throw new PlanError(`unsupported fieldPath: ${path}`);
  return new Map(Object.entries(metadata[map as "labels" | "annotations"] ?? {})).get(key) ?? "";
}

function valueAt(path: string, rollout: Rollout): string {
  const value = path
    .split(/[.[\]]/)
    .filter((part) => part !== "")
    .reduce<unknown>((node, part) => {
      if (Array.isArray(node)) {
        if (!/^\d+$/.test(part)) throw new PlanError(`invalid index '${part}'`);
        if (Number(part) >= node.length) throw new PlanError(`index ${part} out of range`);
      } else if (typeof node !== "object" || node === null || !Object.hasOwn(node, part)) {
        throw new PlanError(`invalid path ${path} in rollout`);
      }
      return (node as Record<string, unknown>)[part];
    }, rollout);
  if (typeof value === "string" || typeof value === "number" || typeof value === "boolean")
    return String(value);
  throw new PlanError(`path ${path} in rollout must terminate in a primitive value`);
}
