// Thirty minutes of requests to a canary and its baseline, scraped every 15 s.
import { randomLcg, randomNormal, randomPoisson } from "d3-random";
import type { Counts, Histogram } from "@slipway/analysis/judge";

export interface Scenario {
  readonly aspect: "errors" | "latency";
  /** Multiplies the noise that sets the two versions apart. */
  readonly podNoise?: number;
  readonly requestsPerSecond?: number;
  /** The canary's error rate or latency, as a multiple of the baseline's. */
  readonly factor?: number;
  readonly isLate?: boolean;
  readonly hasOutage?: boolean;
  /** One in fifty of the canary's requests is ten times slower. */
  readonly hasTail?: boolean;
}

export interface Arm extends Counts {
  readonly histogram: Histogram;
}

export interface Tick {
  readonly canary: Arm;
  readonly baseline: Arm;
}

const TICK_SECONDS = 15;
/** Before the trial begins. */
export const LEAD_TICKS = 8;
export const TICKS = 120;
export const ERROR_RATE = 0.005;
const LATENCY = { medianMs: 100, sigma: 0.5 };

const EDGES = [25, 50, 100, 250, 500, 1000, 2500, Infinity];
const SHARES = { canary: 0.1, baseline: 0.9 };
/** Standard deviations on the log scale. */
const NOISE = {
  errors: { shared: 0.3, perArm: 0.25, offset: 0.1, outage: 10 },
  latency: { shared: 0.05, perArm: 0.03, offset: 0.02, outage: 1.5 },
};
const OUTAGE_TICKS = 12;

/** A function that gives one more run each time. */
export function simulator(scenario: Scenario, seed: number): () => Tick[] {
  const { aspect, podNoise = 1, requestsPerSecond = 200, factor = 1, isLate, hasOutage, hasTail } = scenario;
  const uniform = randomLcg(seed);
  const [normal, poisson] = [randomNormal.source(uniform)(), randomPoisson.source(uniform)];
  const noise = NOISE[aspect];

  function drift(deviation: number, tauSeconds: number): () => number {
    const memory = Math.exp(-TICK_SECONDS / tauSeconds);
    let level = deviation * normal();
    return () => (level = memory * level + deviation * Math.sqrt(1 - memory ** 2) * normal());
  }

  function requests(expected: number, scale: number, tailShare: number): Arm {
    if (aspect === "errors") {
      const bad = poisson(expected * ERROR_RATE * scale)();
      return { bad, all: bad + poisson(expected * (1 - ERROR_RATE * scale))(), histogram: new Map() };
    }
    const within = (edge: number, slowdown: number): number =>
      normalCdf(Math.log(edge / (LATENCY.medianMs * scale * slowdown)) / LATENCY.sigma);
    const histogram = new Map<number, number>();
    let [all, covered] = [0, 0];
    for (const edge of EDGES) {
      const share = (1 - tailShare) * within(edge, 1) + tailShare * within(edge, 10);
      all += poisson(expected * Math.max(share - covered, 0))();
      covered = share;
      histogram.set(edge, all);
    }
    return { bad: 0, all, histogram };
  }

  return () => {
    const [load, shared] = [drift(0.2, 300), drift(noise.shared, 300)];
    const ownNoise = (): (() => number) => {
      const [offset, wander] = [podNoise * noise.offset * normal(), drift(podNoise * noise.perArm, 60)];
      return () => offset + wander();
    };
    const own = { canary: ownNoise(), baseline: ownNoise() };
    const outageAt = Math.floor(uniform() * (TICKS - OUTAGE_TICKS));

    return Array.from({ length: LEAD_TICKS + TICKS }, (_, index) => {
      const tick = index - LEAD_TICKS;
      const volume = requestsPerSecond * TICK_SECONDS * Math.exp(load());
      const isOutage = hasOutage && tick >= outageAt && tick < outageAt + OUTAGE_TICKS;
      const common = Math.exp(shared()) * (isOutage ? noise.outage : 1);
      const regression = isLate && tick < TICKS / 2 ? 1 : factor;
      return {
        canary: requests(
          volume * SHARES.canary,
          common * Math.exp(own.canary()) * regression,
          hasTail ? 0.02 : 0,
        ),
        baseline: requests(volume * SHARES.baseline, common * Math.exp(own.baseline()), 0),
      };
    });
  };
}

export function merged(ticks: readonly Tick[]): Tick {
  const sum = (arms: readonly Arm[]): Arm => {
    const histogram = new Map<number, number>();
    for (const arm of arms)
      for (const [edge, count] of arm.histogram) histogram.set(edge, (histogram.get(edge) ?? 0) + count);
    return {
      histogram,
      bad: arms.reduce((n, { bad }) => n + bad, 0),
      all: arms.reduce((n, { all }) => n + all, 0),
    };
  };
  return {
    canary: sum(ticks.map(({ canary }) => canary)),
    baseline: sum(ticks.map(({ baseline }) => baseline)),
  };
}

/** Abramowitz and Stegun's formula 26.2.17, good to 1e-7. */
function normalCdf(z: number): number {
  const t = 1 / (1 + 0.2316419 * Math.abs(z));
  const series = [1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.31938153].reduce(
    (sum, c) => (sum + c) * t,
    0,
  );
  const tail = (Math.exp((-z * z) / 2) / Math.sqrt(2 * Math.PI)) * series;
  return z > 0 ? 1 - tail : tail;
}
