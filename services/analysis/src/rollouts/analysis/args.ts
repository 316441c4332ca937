import type { Argument, Rollout, RolloutArgument, RolloutStatus } from "@slipway/resources";
import { isAlbPath } from "../load-balancers.ts";
import { PlanError } from "../observed.ts";

export interface ArgContext {
  readonly rollout: Rollout;
  /** As this pass has it, which can be ahead of the stored one. */
  readonly status?: RolloutStatus;
  readonly latest: { readonly hash: string };
  readonly stable: { readonly hash: string };
}

/** No run could be stored with more, and many references to one long field could make gigabytes. */
const MAX_CHARACTERS = 1.5 * 2 ** 20;

/** Turns a Rollout's args into plain values. One with neither a value nor a source is left to the template. */
export function resolveArgs(args: readonly RolloutArgument[], context: ArgContext): Argument[] {
  const resolved = args.map(({ name, value, valueFrom }) => {
    if (valueFrom?.podTemplateHashValue !== undefined)
      return { name, value: hashValue(valueFrom.podTemplateHashValue, context) };
    if (valueFrom?.fieldRef !== undefined)
      return { name, value: fieldValue(valueFrom.fieldRef.fieldPath, context) };
    return { name, value };
  });
  if (resolved.reduce((sum, { value = "" }) => sum + value.length, 0) > MAX_CHARACTERS)
    throw new PlanError(`the args have more than ${MAX_CHARACTERS} characters together`);
  return resolved;
}

function hashValue(which: string, { latest, stable }: ArgContext): string {
  if (which === "Latest") return latest.hash;
  if (which === "Stable") return stable.hash;
  throw new PlanError(`podTemplateHashValue must be Stable or Latest, not "${which}"`);
}

function fieldValue(path: string, { rollout, status = {} }: ArgContext): string {
  if (isAlbPath(path) && status.alb === undefined)
    throw new PlanError(
      `${path} is filled only for an ALB, and only if the traffic service runs with --aws-verify-target-group`,
    );
  return path.startsWith("metadata") ? metadataValue(path, rollout) : valueAt(path, { ...rollout, status });
}

/** The paths of the downward API. */
function metadataValue(path: string, { metadata }: Rollout): string {
  const [, field, map, key = ""] =
    /^metadata\.(?:(name|namespace|uid)|(labels|annotations)\['(.+)'\])$/.exec(path) ?? [];
  if (field !== undefined) return metadata[field as "name" | "namespace" | "uid"] ?? "";
  if (map === undefined) throw new PlanError(`unsupported fieldPath: ${path}`);
  const entries = metadata[map as "labels" | "annotations"] ?? {};
  return Object.hasOwn(entries, key) ? (entries[key] ?? "") : "";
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
