import { queryPrometheus, type ServerSettings } from "../../provider-kit/prometheus-client.ts";
import { parseSeries } from "../../provider-kit/prometheus-reply.ts";
import type { ProviderContext } from "../../provider-kit/provider.ts";
import { type Block, type Histogram, LEAD_BLOCKS, slowRequests } from "./evidence.ts";
import type { Aspect } from "./result.ts";
import type { JudgeSettings } from "./settings.ts";

interface TimeRange {
  /** In whole seconds. */
  readonly start: number;
  readonly blocks: number;
}

/** Reads what each version did in each block. */
export async function readAspects(
  settings: JudgeSettings,
  { start, blocks }: TimeRange,
  context: ProviderContext,
  signal: AbortSignal,
): Promise<Aspect[]> {
  const { canary, baseline, errors, latency } = settings;
  const step = settings.block / 1000;

  /** A counter's increase in each block, by the `le` of its buckets. One without buckets has only Infinity. */
  async function increases(name: string, matchers: readonly string[], lead = 0): Promise<Histogram[]> {
    const firstEnd = start + (1 - lead) * step;
    const query = increaseQuery(`${name}{${matchers.join(",")}}`, step);
    const parameters = {
      query,
      start: String(firstEnd),
      end: String(start + blocks * step),
      step: String(step),
    };
    const reply = await queryPrometheus(
      settings as ServerSettings,
      { api: "query_range", parameters },
      context,
      signal,
    );

    const histograms = Array.from({ length: lead + blocks }, () => new Map<number, number>());
    for (const { metric, values } of parseSeries(reply)) {
      const edge = Number((metric["le"] ?? "+Inf").replace("Inf", "Infinity"));
      for (const [time, increase] of values) {
        // Some servers move the steps to multiples of their length, and two versions may spell one edge differently.
        const histogram = histograms[Math.ceil((time - firstEnd) / step)];
        if (Number.isFinite(increase)) histogram?.set(edge, (histogram.get(edge) ?? 0) + increase);
      }
    }
    return histograms;
  }

  async function errorsOf(version: string, counter: string, failed: string): Promise<Block["canary"][]> {
    const [all, bad] = await Promise.all([
      increases(counter, [version]),
      increases(counter, [version, failed]),
    ]);
    return all.map((each, index) => ({ all: each.get(Infinity) ?? 0, bad: bad[index]?.get(Infinity) ?? 0 }));
  }

  async function errorAspect({ counter, failed }: NonNullable<typeof errors>): Promise<Aspect> {
    const versions = await Promise.all([
      errorsOf(canary, counter, failed),
      errorsOf(baseline, counter, failed),
    ]);
    return { name: "errors", blocks: paired(...versions) };
  }

  async function latencyAspect({ histogram }: NonNullable<typeof latency>): Promise<Aspect> {
    const read = (version: string): Promise<Histogram[]> =>
      increases(histogram.replace(/(_bucket)?$/, "_bucket"), [version], LEAD_BLOCKS);
    return {
      name: "latency",
      blocks: slowRequests(paired(...(await Promise.all([read(canary), read(baseline)])))),
    };
  }

  return Promise.all([
    ...(errors ? [errorAspect(errors)] : []),
    ...(latency ? [latencyAspect(latency)] : []),
  ]);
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

function paired<T>(canary: readonly T[], baseline: readonly T[]): { canary: T; baseline: T }[] {
  return canary.map((each, index) => ({ canary: each, baseline: baseline[index] as T }));
}
