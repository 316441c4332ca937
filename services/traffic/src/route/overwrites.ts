// Finds out whether a change repairs somebody else's write, and whose.
import type { Overwrite } from "@slipway/api/traffic";
import type { Write } from "@slipway/cluster/writes";
import type { KubeClient } from "@slipway/kube";
import {
  accountOf,
  type FieldManager,
  fieldManagersOf,
  type KubeObject,
  ownsField,
} from "@slipway/resources";

/** Each costs a read, and a route by pod labels can change hundreds of pods. */
const MAX_EXAMINED = 4;

export function isWriteTo(write: Write, { kind, namespace, name }: Overwrite): boolean {
  const target = targetOf(write);
  return target.kind === kind && target.namespace === namespace && target.name === name;
}

/** Call it before the writes are made, because each makes this service the manager of its fields again. */
export async function overwritesBehind(
  writes: readonly Write[],
  client: Pick<KubeClient, "get">,
): Promise<Overwrite[]> {
  const found = writes.slice(0, MAX_EXAMINED).map(async (write): Promise<Overwrite[]> => {
    if (write.verb === "delete") return [];
    if (write.verb === "create") return [{ ...targetOf(write), manager: "" }];
    const stored = await client.get(write.kind, write.object.metadata);
    const manager = stored && overwriterOf(stored, write.patch);
    return manager === undefined ? [] : [{ ...targetOf(write), manager }];
  });
  return (await Promise.all(found)).flat();
}

/** Undefined if the fields are still this service's, as when a canary Ingress follows an edit of the stable one. */
export function overwriterOf(stored: KubeObject, patch: object): string | undefined {
  const managers = fieldManagersOf(stored).toSorted((a, b) => (b.time ?? "").localeCompare(a.time ?? ""));
  const isOurs = ({ manager }: FieldManager): boolean => manager === accountOf("traffic");
  const [ours, others] = [managers.filter(isOurs), managers.filter((each) => !isOurs(each))];
  const lost = pathsIn(patch).filter((path) => !ours.some((each) => ownsField(each, path)));
  if (lost.length === 0) return undefined;
  // A field that was removed has no manager. The latest writer is then the likeliest, unless it wrote before we did.
  const culprit =
    others.find((other) => lost.some((path) => ownsField(other, path))) ??
    others.find(({ time = "" }) => time >= (ours[0]?.time ?? ""));
  return culprit?.manager ?? "";
}

function pathsIn(patch: unknown): string[][] {
  if (typeof patch !== "object" || patch === null || Array.isArray(patch)) return [[]];
  return Object.entries(patch).flatMap(([key, value]) => pathsIn(value).map((path) => [key, ...path]));
}

function targetOf(write: Write): Omit<Overwrite, "manager"> {
  const { namespace = "", name } = (write.verb === "create" ? write.draft : write.object).metadata;
  return { kind: write.kind.kind, namespace, name };
}
