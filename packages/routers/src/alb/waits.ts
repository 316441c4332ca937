// A load balancer takes a while to follow a change. The wait for it is stored on the changed object, so that it survives
// a restart and every replica sees it. An object that has settled has no such annotation.
import type { KubeObject } from "@slipway/resources";
import { z } from "zod";
import { parsedJson } from "../shared/managed-items.ts";
import type { Pacing, Reading } from "./aws.ts";

const WAITS_ANNOTATION = "slipway/load-balancer-waits";

const RECHECK_MS = { asking: 500, answered: 5000 };

const wait = z.object({
  /** New targets are registering, or the listeners are yet to get the stored rules. */
  for: z.enum(["targets", "rules"]),
  since: z.iso.datetime(),
  /** What the targets are wanted for. Another goal may need other targets. */
  goal: z.string().optional(),
  /** Earlier rules were replaced before they were seen in effect, and may still arrive. */
  overlaps: z.boolean().optional(),
});
const byRollout = z.record(z.string(), wait);

export type Wait = z.infer<typeof wait>;

export function isPaced({ aws, settleMs }: Pacing): boolean {
  return aws !== undefined || settleMs > 0;
}

export function waitOf(object: KubeObject, rollout: string): Wait | undefined {
  return waitsOf(object).get(rollout);
}

export function startedAt({ now }: Pacing, what: Wait["for"], goal?: string): Wait {
  return { for: what, since: new Date(now).toISOString(), ...(goal !== undefined && { goal }) };
}

/** `next`, which takes the place of a wait that may not have ended. */
export function replacing(stored: Wait | undefined, next: Wait): Wait {
  return stored?.for === "rules" || stored?.overlaps ? { ...next, overlaps: true } : next;
}

/** The annotation with this Rollout's wait replaced or removed. */
export function waiting(
  object: KubeObject,
  rollout: string,
  next: Wait | undefined,
): Record<string, string | undefined> {
  const waits = waitsOf(object);
  if (next === undefined) waits.delete(rollout);
  else waits.set(rollout, next);
  return { [WAITS_ANNOTATION]: waits.size === 0 ? undefined : JSON.stringify(Object.fromEntries(waits)) };
}

export type Verdict =
  { readonly isOver: true } | { readonly isOver: false; readonly reason: string; readonly recheckAt: number };

interface Evidence<T> {
  /** Absent without AWS. */
  readonly reading: Reading<T> | undefined;
  /** What is still missing, if anything is. */
  readonly lackIn: (value: T) => string | undefined;
  /** The settle time ends the wait, whatever AWS says. */
  readonly isBounded?: boolean;
}

export function judge<T>(
  { for: what, since, overlaps }: Wait,
  { reading, lackIn, isBounded }: Evidence<T>,
  pacing: Pacing,
): Verdict {
  const { now, settleMs, isUrgent } = pacing;
  const settlesAt = Date.parse(since) + settleMs;
  if (reading === undefined) {
    const reason = `it is given ${settleMs / 1000}s, since AWS is not asked`;
    return now >= settlesAt ? { isOver: true } : { isOver: false, reason, recheckAt: settlesAt };
  }

  const { answer, error } = reading;
  const reason = answer
    ? lackIn(answer.value)
    : error
      ? `cannot ask AWS: ${error}`
      : "AWS has not answered yet";
  const goesByTime = isBounded || (isUrgent && error !== undefined);
  // After a quick change back, AWS shows the wanted rules both before and after it applies the ones in between.
  if (reason === undefined && what === "rules" && overlaps && now < settlesAt)
    return { isOver: false, reason: "earlier rules may still arrive", recheckAt: settlesAt };
  if (reason === undefined || (goesByTime && now >= settlesAt)) return { isOver: true };
  return {
    isOver: false,
    reason,
    recheckAt: Math.min(nextReading(reading, now), goesByTime ? settlesAt : Infinity),
  };
}

export function nextReading({ isAsking }: Reading<unknown>, now: number): number {
  return now + RECHECK_MS[isAsking ? "asking" : "answered"];
}

function waitsOf({ metadata }: KubeObject): Map<string, Wait> {
  const { data = {} } = byRollout.safeParse(parsedJson(metadata.annotations?.[WAITS_ANNOTATION]));
  return new Map(Object.entries(data));
}
