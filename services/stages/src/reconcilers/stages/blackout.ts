import { freezeOf, type Stage, timestamp } from "@slipway/resources";
import { blackoutAt, windowsOf } from "./windows.ts";

/** Why no Promotion may start now, rollbacks aside. One that is running finishes, and verification goes on. */
export interface Blackout {
  readonly reason: "Frozen" | "OutsideWindow";
  readonly message: string;
  readonly endsAt?: number | undefined;
}

export function blackoutOf(stage: Stage, now: number): Blackout | undefined {
  const freeze = freezeOf(stage);
  if (freeze !== undefined) return { reason: "Frozen", message: `the Stage is ${freeze}` };

  const windows = windowsOf(stage);
  // Faulty windows make the Stage invalid, which holds it too.
  const blackout = typeof windows === "string" ? undefined : blackoutAt(windows, now);
  if (blackout === undefined) return undefined;
  const { opensAt } = blackout;
  const until = opensAt === undefined ? ", and no opening is in sight" : ` until ${timestamp(opensAt)}`;
  return { reason: "OutsideWindow", message: `the promotion windows are closed${until}`, endsAt: opensAt };
}
