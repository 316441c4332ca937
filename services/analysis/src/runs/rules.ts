import type { AnalysisRun, Metric } from "@slipway/resources";
import type { Workers } from "@slipway/workers";
import { TaskLimitError } from "@slipway/workers/task";
import { runCached } from "../service/cached-task.ts";
import { matchRules, NO_MATCHES, type RuleMatches } from "../templates/rules.ts";

/** Matches a run's rules against its metrics, in a worker. */
export async function matchesOf(
  { metadata, spec: { dryRun = [], measurementRetention = [] } }: AnalysisRun,
  metrics: readonly Metric[],
  workers: Workers,
  signal: AbortSignal,
): Promise<RuleMatches> {
  if (dryRun.length + measurementRetention.length === 0) return NO_MATCHES;
  const input = { names: metrics.map(({ name }) => name), dryRun, measurementRetention };
  try {
    return await runCached(matchRules, input, { workers, owner: metadata, signal });
  } catch (error) {
    if (error instanceof TaskLimitError) return { ...NO_MATCHES, error: error.message };
    throw error;
  }
}
