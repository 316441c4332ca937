import type { Rollout } from "@slipway/resources";
import type { Workers } from "@slipway/workers";
import { runCached } from "../service/cached-task.ts";
import { findInvalidPatterns } from "./validation/patterns.ts";
import { patternsIn } from "./validation/routing.ts";

/** An abort waits for no worker: it only takes routes away. */
export async function invalidPatternsIn(
  rollout: Rollout,
  workers: Workers,
  signal: AbortSignal,
): Promise<ReadonlySet<string> | undefined> {
  const patterns = rollout.status?.abort ? [] : patternsIn(rollout);
  if (patterns.length === 0) return undefined;
  return runCached(findInvalidPatterns, patterns, { workers, owner: rollout.metadata, signal });
}
