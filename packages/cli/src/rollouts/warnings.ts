import { LOST } from "../follow.ts";
import { printable } from "../terminal/text.ts";
import type { RolloutSnapshot } from "./read.ts";

export const STALE = "the bus is stale: updates hold until it is back, while aborts and scaling up go on";

/** Warnings about why the Rollout may not be progressing. */
export function warningsOf({ value: rollout, lost }: RolloutSnapshot): string[] {
  return [
    ...(lost ? [LOST] : []),
    ...(rollout.stale ? [STALE] : []),
    ...(rollout.handled ? [] : [`left to another controller: ${printable(rollout.scope)}`]),
  ];
}
