import { isDeleting, type Kind, type KubeObject, refOf, Rollout } from "@slipway/resources";
import type { CleanupRule, Manager } from "@slipway/routers";
import type { ObservePass, Scope } from "@slipway/runtime";
import { managersOf } from "./managers.ts";

interface ObservedManager extends Manager {
  readonly rule: CleanupRule;
  /** Another controller handles it. */
  readonly isForeign: boolean;
}

export interface Observed {
  readonly object: KubeObject;
  readonly managers: readonly ObservedManager[];
}

export async function observe(
  kind: Kind,
  rules: readonly CleanupRule[],
  scope: Scope,
  { key, reader }: ObservePass<unknown>,
): Promise<Observed | undefined> {
  const object = await reader.get(kind, refOf(key));
  if (object === undefined) return undefined;
  const managers = rules.flatMap((rule) =>
    managersOf(object, rule).map(async (ref) => {
      const found = await reader.get(Rollout, ref);
      // A deletion in the foreground takes the pods away while the Rollout is still there.
      const rollout = found && !isDeleting(found) ? found : undefined;
      return { ...ref, rule, rollout, isForeign: found !== undefined && !scope.handles(found) };
    }),
  );
  return { object, managers: await Promise.all(managers) };
}
