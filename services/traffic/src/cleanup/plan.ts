import type { Write } from "@slipway/cluster/writes";
import type { Effect, Plan } from "@slipway/runtime";
import type { Observed } from "./observe.ts";

export interface Release extends Effect {
  readonly write: Write;
  readonly rollout: string;
}

/** Cleans up after one Rollout at a time. The write wakes the key again, for any others. */
export function plan({ object, managers }: Observed): Plan<Release> {
  const releases = managers.flatMap((manager) => {
    const { rule, name, rollout, isForeign } = manager;
    if (!isForeign && rollout !== undefined && rule.isUsedBy(rollout, object)) return [];
    const write = isForeign ? rule.handOver?.(object, name) : rule.release(object, manager);
    return write === undefined ? [] : [{ write, rollout: name }];
  });
  // A cache that lacks a new Rollout must not undo that Rollout's route.
  return releases.length === 0 ? { effects: [] } : { effects: releases.slice(0, 1), irreversible: true };
}
