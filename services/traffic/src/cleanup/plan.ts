import type { Write } from "@slipway/cluster/writes";
import type { Effect, Plan } from "@slipway/runtime";
import type { Observed } from "./observe.ts";

export interface Release extends Effect {
  readonly write: Write;
  readonly rollout: string;
}

/** Cleans up after one Rollout at a time. The write wakes the key again, for any others. */
export function plan({ object, managers }: Observed): Plan<Release> {
  const former = managers.find(
    ({ rule, rollout }) => rollout === undefined || !rule.namedBy(rollout).includes(object.metadata.name),
  );
  if (former === undefined) return { effects: [] };
  // A cache that lacks a new Rollout must not undo that Rollout's route.
  return {
    effects: [{ write: former.rule.release(object, former.name), rollout: former.name }],
    irreversible: true,
  };
}
