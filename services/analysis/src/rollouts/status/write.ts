import { isDeepStrictEqual } from "node:util";
import { type Event, mergePatch } from "@slipway/kube";
import { Rollout, type RolloutStatus } from "@slipway/resources";
import type { Effect } from "../observed.ts";
import { progressDeadlineSecondsOf } from "../spec.ts";
import { mayWaitUntil } from "./defer.ts";

/** Fields that are stored even when zero or empty. */
const ALWAYS_STORED = new Set([
  "currentStepIndex",
  "weight",
  "verified",
  "status",
  "totalManualPauseDurationSeconds",
]);

/** Clients write the status too, so only what changed is sent. Nothing at all if nothing did. */
export function statusWrite(
  rollout: Rollout,
  status: RolloutStatus,
  events: readonly Event[] = [],
): Effect[] {
  const stored = rollout.status ?? {};
  const [before, wanted] = [withoutEmpty(stored), withoutEmpty(status)];
  if (isDeepStrictEqual(before, wanted)) return [];
  const change = mergePatch(stored, wanted);
  if (change === undefined) return [];
  const patch = { status: change };
  const waitsUntil =
    events.length === 0 ? mayWaitUntil(before, wanted, progressDeadlineSecondsOf(rollout)) : undefined;
  return [
    {
      action: { verb: "patch", kind: Rollout, object: rollout, patch, subresource: "status" },
      events,
      ...(waitsUntil !== undefined && { mayWaitUntil: waitsUntil }),
    },
  ];
}

/** As Go would store it: without zero, false and empty values. Lists are kept as they are. */
function withoutEmpty(fields: object): object {
  const entries: [string, unknown][] = [];
  for (const [key, value] of Object.entries(fields) as [string, unknown][]) {
    const kept =
      typeof value === "object" && value !== null && !Array.isArray(value) ? withoutEmpty(value) : value;
    const isEmpty = typeof kept === "object" && kept !== null ? Object.keys(kept).length === 0 : !kept;
    if (kept !== undefined && (!isEmpty || ALWAYS_STORED.has(key))) entries.push([key, kept]);
  }
  return Object.fromEntries(entries);
}
