import type { Query } from "../../provider-kit/prometheus-client.ts";
import type { HttpReply } from "../../provider-kit/reply.ts";
import type { Counts, Replies, TimeRange } from "./blocks.ts";
import { LEAD_BLOCKS } from "./evidence.ts";
import type { JudgeSettings } from "./settings.ts";

/** Asks Prometheus what each version did in each block. */
export async function queryVersions(
  { canary, baseline, errors, latency }: Pick<JudgeSettings, "canary" | "baseline" | "errors" | "latency">,
  { start, step, blocks }: TimeRange,
  ask: (query: Query) => Promise<HttpReply>,
): Promise<Replies> {
  function increases(name: string, matchers: readonly string[], lead = 0): Promise<HttpReply> {
    const parameters = {
      query: increaseQuery(`${name}{${matchers.join(",")}}`, step),
      start: String(start + (1 - lead) * step),
      end: String(start + blocks * step),
      step: String(step),
    };
    return ask({ api: "query_range", parameters });
  }

  async function countsOf(version: string): Promise<Counts> {
    const [all, failed, buckets] = await Promise.all([
      errors && increases(errors.counter, [version]),
      errors && increases(errors.counter, [version, errors.failed]),
      latency && increases(latency.histogram.replace(/(_bucket)?$/, "_bucket"), [version], LEAD_BLOCKS),
    ]);
    return { errors: all && failed && { all, failed }, latency: buckets };
  }

  const counts = await Promise.all([countsOf(canary), countsOf(baseline)]);
  return { canary: counts[0], baseline: counts[1] };
}

/**
 * Exact counts, which `increase` does not give: it extrapolates, and so doubles the noise of a short block. A series
 * that is new or was reset counts whole. `last_over_time` bridges a failed scrape, which would make one seem new.
 */
function increaseQuery(series: string, stepSeconds: number): string {
  const [after, before] = ["", ` offset ${stepSeconds}s`].map(
    (offset) => `last_over_time(${series}[5m]${offset})`,
  );
  return `sum by (le) ((${after} - ${before} >= 0) or ${after})`;
}
