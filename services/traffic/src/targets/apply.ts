import { TrafficTarget } from "@slipway/resources";
import type { ApplyPass, Outcome, Wake } from "@slipway/runtime";
import { clusterReconciler } from "./cluster/index.ts";
import type { Observed } from "./observe.ts";
import { RESUME_MS, type TargetEffect } from "./plan.ts";
import type { TargetsPorts } from "./ports.ts";

/** Shipper's name, so that a selector for Shipper's Events finds ours too. */
const EVENT_SOURCE = "traffic-controller";

export async function apply(
  effect: TargetEffect,
  { home, remotes, events, wake }: TargetsPorts & { readonly wake: Wake },
  { signal, subpass }: ApplyPass,
): Promise<Outcome<Observed> | void> {
  switch (effect.kind) {
    case "wakeApp":
      return wake(effect.key);
    case "shift": {
      const results = await inParallel(effect.shifts, async (wanted) => {
        const last = await subpass(clusterReconciler(wanted, remotes));
        return last && "result" in last ? ([wanted.cluster, last.result] as const) : undefined;
      });
      // A cluster has no result if the TrafficTargets changed during the pass.
      return results.every((result) => result !== undefined)
        ? { reply: { clusters: new Map(results) } }
        : { wakeAt: Date.now() + RESUME_MS };
    }
    case "writeStatus":
      await inParallel(effect.updates, async ({ target, patch, events: changes }) => {
        await home.patch(TrafficTarget, target, { status: patch }, { signal, subresource: "status" });
        for (const event of changes) events.record(target, { ...event, source: EVENT_SOURCE });
      });
  }
}

/** Waits for every call before it throws, so that none is still writing when the next pass starts. */
async function inParallel<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const calls = items.map(work);
  await Promise.allSettled(calls);
  return Promise.all(calls);
}
