import { hash } from "node:crypto";
import type { AnalysisRun, Metric } from "@slipway/resources";
import type { Workers } from "@slipway/workers";
import { TaskLimitError } from "@slipway/workers/task";
import { LRUCache } from "lru-cache";
import { matchRules, NO_MATCHES, type RuleMatches } from "../templates/rules.ts";

/** By a hash of the input, whose length also stands for the size of the matches. */
const known = new LRUCache<string, RuleMatches>({ max: 5000, maxSize: 32 * 2 ** 20 });

/** Matches a run's rules against its metrics. Only a run's first pass waits for a worker. */
export async function matchesOf(
  { metadata, spec: { dryRun = [], measurementRetention = [] } }: AnalysisRun,
  metrics: readonly Metric[],
  workers: Workers,
  signal: AbortSignal,
): Promise<RuleMatches> {
  if (dryRun.length + measurementRetention.length === 0) return NO_MATCHES;
  const input = { names: metrics.map(({ name }) => name), dryRun, measurementRetention };
  const json = JSON.stringify(input);
  const key = hash("sha256", json);
  try {
    const matches = known.get(key) ?? (await workers.offloadFor(metadata, signal)(matchRules, input));
    known.set(key, matches, { size: json.length });
    return matches;
  } catch (error) {
    if (error instanceof TaskLimitError) return { ...NO_MATCHES, error: error.message };
    throw error;
  }
}
