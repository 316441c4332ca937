// There has been no canary yet, so some of today's pods play one against the rest. A failure is then a false alarm.
import { compareVersions } from "../runs/providers/judge/blocks.ts";
import { queryVersions } from "../runs/providers/judge/queries.ts";
import { DEFAULT_MIN_REQUESTS } from "../runs/providers/judge/settings.ts";
import { identityLabelOf, oneOf } from "./matchers.ts";
import type { Prometheus } from "./prometheus.ts";
import type { Sizing } from "./sizing.ts";
import { type Found, ratesOf } from "./survey.ts";

export interface Trial {
  readonly phase: "Successful" | "Inconclusive" | "Failed";
  readonly message: string;
}

export interface Backtest {
  readonly pods: number;
  readonly canaryPods: number;
  /** How much history the trials cover. With less than one `duration`, the only trial is a shorter one. */
  readonly seconds: number;
  readonly trials: readonly Trial[];
}

const MAX_TRIALS = 6;

export async function backtest(
  { scope, metrics, matchers }: Found,
  { block, duration }: Sizing,
  share: number,
  prometheus: Prometheus,
): Promise<Backtest> {
  const label = identityLabelOf(scope);
  const current = await prometheus.series(`count by (${label}) (${metrics.requests}{${matchers}})`);
  const pods = current.flatMap(({ metric }) => metric[label] ?? []).toSorted();
  const chosen = pods.slice(0, Math.max(Math.round(pods.length * share), 1));
  const split = { pods: pods.length, canaryPods: chosen.length };
  if (pods.length < 2) return { ...split, seconds: 0, trials: [] };

  const sides = {
    canary: `${matchers},${label}=~${oneOf(chosen)}`,
    baseline: `${matchers},${label}!~${oneOf(chosen)}`,
  };
  const span = { scrapeSeconds: block / 2, seconds: MAX_TRIALS * duration };
  const [first] = await ratesOf(`${metrics.requests}{${sides.canary}}`, scope, span, prometheus);
  const history = prometheus.now - (first?.[0] ?? prometheus.now);
  const plannedBlocks = duration / block;
  const blocks = Math.min(Math.floor(history / block), plannedBlocks);
  const count = blocks === 0 ? 0 : Math.floor(history / (blocks * block));

  const trials: Trial[] = [];
  for (let ago = count; ago > 0; ago--) {
    const range = { start: prometheus.now - ago * blocks * block, step: block, blocks };
    const replies = await queryVersions({ ...metrics, ...sides }, range, (query) => prometheus.ask(query));
    const options = { plannedBlocks, minRequests: DEFAULT_MIN_REQUESTS };
    trials.push(await compareVersions.run({ replies, range, options }));
  }
  return { ...split, seconds: count * blocks * block, trials };
}
