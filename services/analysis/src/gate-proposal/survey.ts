// Asks Prometheus what a Deployment's pods export, and how busy they are.
import type { GateRequest, StringMap } from "@slipway/resources";
import { LABELS, metricsAmong, NAME_PATTERN, type RequestMetrics } from "./conventions.ts";
import {
  equalities,
  HASH_LABELS,
  identityLabelOf,
  type PodScope,
  type RevisionLabel,
  revisionLabelOf,
  scopesOf,
} from "./matchers.ts";
import { probesQuery, withoutProbes } from "./probes.ts";
import type { Prometheus, Series } from "./prometheus.ts";
import type { Traffic } from "./sizing.ts";

export interface Found {
  readonly scope: PodScope;
  /** Its `matchers` also leave out health checks, where the series tell them apart. */
  readonly metrics: RequestMetrics;
  readonly revision: RevisionLabel | undefined;
  /** Selects the requests that the Deployment's pods receive. */
  readonly matchers: string;
  readonly traffic: Traffic;
}

const HISTORY_SECONDS = 3600;
const MAX_POINTS = 240;

/** The metrics under the first scope that can judge a release, or else under the nearest to that. */
export async function survey(request: GateRequest, prometheus: Prometheus): Promise<Found[]> {
  const byScope: Found[][] = [];
  for (const scope of scopesOf(request)) {
    const found = await surveyScope(scope, request, prometheus);
    if (found.some(({ revision, traffic }) => revision && traffic.perSecond > 0)) return found;
    if (found.length > 0) byScope.push(found);
  }
  return byScope.find(([first]) => first?.revision) ?? byScope[0] ?? [];
}

async function surveyScope(scope: PodScope, request: GateRequest, prometheus: Prometheus): Promise<Found[]> {
  const labelsOf = async (query: string): Promise<StringMap[]> =>
    (await prometheus.series(query)).map(({ metric }) => metric);
  const pods = [...equalities({ [scope.namespaceLabel]: request.namespace }), scope.pods];
  const selector = `{__name__=~"${NAME_PATTERN}",${pods.join(",")}}`;
  const by = [...LABELS, ...HASH_LABELS].join(",");
  const series = await labelsOf(`count by (${by}) (last_over_time(${selector}[${HISTORY_SECONDS}s]))`);
  const revision = revisionLabelOf(request.name, scope, series);

  const found: Found[] = [];
  for (const each of metricsAmong(series)) {
    const probes = await labelsOf(probesQuery(each.requests, [...pods, ...each.matchers]));
    const metrics = { ...each, matchers: [...each.matchers, ...withoutProbes(probes)] };
    const matchers = [...pods, ...metrics.matchers].join(",");
    const traffic = await trafficOf(`${metrics.requests}{${matchers}}`, scope, prometheus);
    found.push({ scope, metrics, revision, matchers, traffic });
  }
  return found;
}

async function trafficOf(counter: string, scope: PodScope, prometheus: Prometheus): Promise<Traffic> {
  // A counter's last increase, divided by its last rate, is the time between two scrapes.
  const recent = `${counter}[${HISTORY_SECONDS}s]`;
  const [interval] = await prometheus.series(`quantile(0.5, idelta(${recent}) / irate(${recent}) > 0)`);
  const scrapeSeconds = interval?.values[0]?.[1];
  const points = await ratesOf(
    counter,
    scope,
    { scrapeSeconds: scrapeSeconds ?? 60, seconds: HISTORY_SECONDS },
    prometheus,
  );
  const perSecond = points.reduce((sum, [, rate]) => sum + rate / points.length, 0);
  return { perSecond, scrapeSeconds };
}

/**
 * A point for each time in the last `seconds` at which the counter was scraped. A pod that two jobs scrape counts once.
 * `rate` would divide by its whole window, and so understate pods that are younger than that.
 */
export async function ratesOf(
  counter: string,
  scope: PodScope,
  { scrapeSeconds, seconds }: { readonly scrapeSeconds: number; readonly seconds: number },
  prometheus: Prometheus,
): Promise<Series["values"]> {
  const [pod, rates] = [identityLabelOf(scope), `irate(${counter}[${Math.ceil(3 * scrapeSeconds)}s])`];
  const query = `sum(max by (${pod}) (sum by (${pod},job) (${rates})))`;
  const [total] = await prometheus.series(query, seconds, Math.ceil(seconds / MAX_POINTS));
  return total?.values ?? [];
}
