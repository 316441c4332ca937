// A sequential test of whether the canary has more than its share of bad events. It can be consulted after every
// block without false alarms piling up: if the canary's rate is within the tolerance of the baseline's, whatever the
// two have in common, the evidence is a supermartingale, and so reaches 1/α with a chance of at most α.

export interface Counts {
  readonly bad: number;
  readonly all: number;
}

/** What each version did in one stretch of time. */
export interface Block {
  readonly canary: Counts;
  readonly baseline: Counts;
}

/** One block's cumulative request counts, by bucket edge (`le`). The edge Infinity has the total. */
export type Histogram = ReadonlyMap<number, number>;

interface Design {
  /** The canary may have this many times the baseline's rate. */
  readonly tolerance: number;
  readonly plannedBlocks: number;
}

export const ALPHA = 0.05;
export const TOLERANCE = { errors: 1.2, latency: 1.1 };
/** How many earlier blocks are used to choose each block's latency edge. */
export const LEAD_BLOCKS = 4;

/** How many times the tolerated rate a bad canary might have. Each has a bet of its own. */
const ALTERNATIVES = [1.25, 1.5, 2, 4];
/** With this much noise between pods, a million requests in a block tell little more than a thousand. */
const POD_NOISE = 0.5;
/** Caps the evidence from one block, so that a single burst cannot fail the canary. */
const MAX_GAIN = 8;
const SLOW_SHARE = 0.05;

/** The evidence against the canary after each block. */
export function evidenceAfterEach(blocks: readonly Block[], { tolerance, plannedBlocks }: Design): number[] {
  let stakes = ALTERNATIVES.map(() => 1 / 2);
  return blocks.map((block) => {
    // Half of the stake is spread over the blocks, so that a regression which starts late can still be detected.
    stakes = ALTERNATIVES.map(
      (alternative, index) =>
        ((stakes[index] ?? 0) + 1 / (2 * plannedBlocks)) * gain(block, tolerance, alternative),
    );
    return stakes.reduce((sum, stake) => sum + stake) / stakes.length;
  });
}

function gain({ canary, baseline }: Block, tolerance: number, alternative: number): number {
  if (canary.all <= 0 || baseline.all <= 0) return 1;
  const share = (tolerance * canary.all) / (tolerance * canary.all + baseline.all);
  const events = canary.bad + baseline.bad;
  const logRatio = canary.bad * Math.log(alternative) - events * Math.log(1 - share + share * alternative);
  return Math.min(MAX_GAIN, Math.exp(logRatio / (1 + POD_NOISE ** 2 * share * events)));
}

/**
 * Counts as bad the requests above the edge at which the baseline had lately been nearest to 5% slow. The first
 * `LEAD_BLOCKS` only serve that choice.
 */
export function slowRequests(
  histograms: readonly { canary: Histogram; baseline: Histogram }[],
): (Block & { edge?: number })[] {
  return histograms.slice(LEAD_BLOCKS).map(({ canary, baseline }, index) => {
    const before = histograms.slice(index, index + LEAD_BLOCKS).map((each) => each.baseline);
    const edges = [...baseline.keys()].filter((edge) => edge !== Infinity && canary.has(edge));
    const edge = nearestToSlowShare(edges, before);
    if (edge === undefined) return { canary: { bad: 0, all: 0 }, baseline: { bad: 0, all: 0 } };
    return { edge, canary: above(edge, canary), baseline: above(edge, baseline) };
  });
}

function nearestToSlowShare(edges: readonly number[], histograms: readonly Histogram[]): number | undefined {
  const candidates = edges.flatMap((edge) => {
    const { bad, all } = total(histograms.map((histogram) => above(edge, histogram)));
    // The floor of 0.5 keeps the logarithm finite for an edge that no request exceeds.
    return all > 0 ? [{ edge, distance: Math.abs(Math.log(Math.max(bad, 0.5) / all / SLOW_SHARE)) }] : [];
  });
  return candidates.sort((a, b) => a.distance - b.distance || a.edge - b.edge)[0]?.edge;
}

function above(edge: number, histogram: Histogram): Counts {
  const all = histogram.get(Infinity) ?? 0;
  return { bad: Math.max(all - (histogram.get(edge) ?? all), 0), all };
}

export function total(counts: readonly Counts[]): Counts {
  return counts.reduce((sum, { bad, all }) => ({ bad: sum.bad + bad, all: sum.all + all }), {
    bad: 0,
    all: 0,
  });
}
