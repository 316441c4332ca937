import type { Rate, TokenBucket } from "@slipway/async";
import { earliest, type Plan } from "./observed.ts";

/** Enough for a few updates at once to report every pod. */
export const PROGRESS_REPORTS: Rate = { perSecond: 2, burst: 30 };

/** The plan, less the effects that may wait and that the allowance does not cover. */
export function thrifty(plan: Plan, allowance: Pick<TokenBucket, "take">, now: number): Plan {
  const putOff = plan.effects.filter(({ mayWaitUntil = now }) => mayWaitUntil > now && !allowance.take());
  return {
    ...plan,
    effects: plan.effects.filter((effect) => !putOff.includes(effect)),
    wakeAt: earliest(plan.wakeAt, ...putOff.map(({ mayWaitUntil }) => mayWaitUntil)),
  };
}
