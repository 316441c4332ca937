import { freezeOf, timestamp } from "@slipway/resources";
import type { Observed } from "./observed.ts";

/** Why no Promotion may start now, rollbacks aside. One that is running finishes, and verification goes on. */
export interface Blackout {
  readonly reason: "Frozen" | "OutsideWindow";
  readonly message: string;
  readonly endsAt?: number | undefined;
}

export function blackoutOf({ stage, windows }: Pick<Observed, "stage" | "windows">): Blackout | undefined {
  const freeze = freezeOf(stage);
  if (freeze !== undefined) return { reason: "Frozen", message: `the Stage is ${freeze}` };

  // Faulty windows make the Stage invalid, which holds it too.
  if (windows?.closed === undefined) return undefined;
  const { opensAt } = windows.closed;
  const until = opensAt === undefined ? ", and no opening is in sight" : ` until ${timestamp(opensAt)}`;
  return { reason: "OutsideWindow", message: `the promotion windows are closed${until}`, endsAt: opensAt };
}
