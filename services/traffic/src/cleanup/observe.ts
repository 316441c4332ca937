import { type Kind, type KubeObject, refOf, Rollout } from "@slipway/resources";
import type { CleanupRule } from "@slipway/routers";
import type { ObservePass, Scope } from "@slipway/runtime";

/** A Rollout that has changed the object. */
interface Manager {
  readonly rule: CleanupRule;
  readonly name: string;
  /** Undefined once it is deleted. */
  readonly rollout: Rollout | undefined;
  /** Another controller handles it. */
  readonly isForeign: boolean;
}

export interface Observed {
  readonly object: KubeObject;
  readonly managers: readonly Manager[];
}

export async function observe(
  kind: Kind,
  rules: readonly CleanupRule[],
  scope: Scope,
  { key, reader }: ObservePass<unknown>,
): Promise<Observed | undefined> {
  const object = await reader.get(kind, refOf(key));
  if (object === undefined) return undefined;
  const { namespace } = object.metadata;
  const managers = await Promise.all(
    rules.flatMap((rule) =>
      rule
        .managersOf(object)
        .map(async (name) => ({ rule, name, rollout: await reader.get(Rollout, { namespace, name }) })),
    ),
  );
  return {
    object,
    managers: managers.map((each) => ({
      ...each,
      isForeign: each.rollout !== undefined && !scope.handles(each.rollout),
    })),
  };
}
