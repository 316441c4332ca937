// Asks Prometheus what a Deployment's pods export, and how busy they are.
import type { GateRequest } from "@slipway/resources";
import { LABELS, metricsAmong, NAME_PATTERN, type RequestMetrics } from "./conventions.ts";
import {
  equalities,
  HASH_LABELS,
  type PodScope,
  type RevisionLabel,
  revisionLabelOf,
  scopesOf,
} from "./matchers.ts";
import type { Prometheus } from "./prometheus.ts";
import type { Traffic } from "./sizing.ts";

export interface Found {
  readonly scope: PodScope;
  readonly metrics: RequestMetrics;
  readonly revision: RevisionLabel | undefined;
  /** Selects the requests that the Deployment's pods receive. */
  readonly matchers: string;
  readonly traffic: Traffic;
}

const HISTORY_SECONDS = 3600;
const MAX_POINTS = 240;

/** The first metrics that can judge a release, or else the nearest to that. */
export async function survey(request: GateRequest, prometheus: Prometheus): Promise<Found | undefined> {
  const candidates: Found[] = [];
  for (const scope of scopesOf(request)) {
    const pods = [...equalities({ [scope.namespaceLabel]: request.namespace }), scope.pods];
    const selector = `{__name__=~"${NAME_PATTERN}",${pods.join(",")}}`;
    const by = [...LABELS, ...HASH_LABELS].join(",");
    const found = await prometheus.series(
      `count by (${by}) (last_over_time(${selector}[${HISTORY_SECONDS}s]))`,
    );
    const series = found.map(({ metric }) => metric);
    const revision = revisionLabelOf(request.name, scope, series);
    for (const metrics of metricsAmong(series)) {
      const matchers = [...pods, ...equalities(metrics.inbound)].join(",");
      const traffic = await trafficOf(`${metrics.requests}{${matchers}}`, prometheus);
      candidates.push({ scope, metrics, revision, matchers, traffic });
      if (revision && traffic.perSecond > 0) return candidates.at(-1);
    }
  }
  return candidates.find(({ revision }) => revision) ?? candidates[0];
}

/** Uses `irate`, because `rate` divides by its whole window, and so understates pods that are younger than that. */
async function trafficOf(counter: string, prometheus: Prometheus): Promise<Traffic> {
  // A counter's last increase, divided by its last rate, is the time between two scrapes.
  const recent = `${counter}[${HISTORY_SECONDS}s]`;
  const [interval] = await prometheus.series(`quantile(0.5, idelta(${recent}) / irate(${recent}) > 0)`);
  const scrapeSeconds = interval?.values[0]?.[1];
  const [rates] = await ratesOf(counter, scrapeSeconds ?? 60, HISTORY_SECONDS, prometheus);
  const points = rates?.values ?? [];
  const perSecond = points.reduce((sum, [, rate]) => sum + rate / points.length, 0);
  return { perSecond, scrapeSeconds };
}

/** It has a point for each time in the last `seconds` at which the counter was scraped. */
export function ratesOf(
  counter: string,
  scrapeSeconds: number,
  seconds: number,
  prometheus: Prometheus,
): ReturnType<Prometheus["series"]> {
  const window = Math.ceil(3 * scrapeSeconds);
  return prometheus.series(`sum(irate(${counter}[${window}s]))`, seconds, Math.ceil(seconds / MAX_POINTS));
}
