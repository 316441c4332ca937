import { ALPHA, type Block, evidenceAfterEach, TOLERANCE, total } from "./evidence.ts";

export interface Aspect {
  readonly name: "errors" | "latency";
  /** For latency, with the edge above which a request counted as slow. */
  readonly blocks: readonly (Block & { readonly edge?: number })[];
}

export interface JudgeOptions {
  readonly plannedBlocks: number;
  readonly minRequests: number;
}

interface JudgeResult {
  /** The phase if the measurement ended now. */
  readonly phase: "Successful" | "Inconclusive" | "Failed";
  readonly message: string;
  /** The worst aspect's rate, as a multiple of the baseline's. */
  readonly ratio: number | undefined;
}

interface AspectResult {
  readonly isWorse: boolean;
  readonly shortfall: string | undefined;
  readonly sentence: string;
  readonly ratio: number | undefined;
}

/** With fewer blocks, even a canary that fails every request could not be shown to be worse. */
const MIN_BLOCKS = 3;
/** The share of the blocks so far that both versions must have served. */
const MIN_COVERAGE = 0.5;
/** How long a version may have been silent at the end. The newest samples may not have been scraped yet. */
const MAX_SILENCE = { blocks: 2, share: 0.1 };

export function judgeAspects(aspects: readonly Aspect[], options: JudgeOptions): JudgeResult {
  const results = aspects.map((aspect) => judgeAspect(aspect, ALPHA / aspects.length, options));
  const summarize = (
    phase: JudgeResult["phase"],
    about: readonly AspectResult[],
    opening = "",
  ): JudgeResult => {
    const ratios = about.flatMap(({ ratio }) => ratio ?? []);
    const message = opening + about.map(({ sentence }) => sentence).join("; ");
    return { phase, message, ratio: ratios.length > 0 ? Math.max(...ratios) : undefined };
  };

  const worse = results.filter(({ isWorse }) => isWorse);
  if (worse.length > 0) return summarize("Failed", worse);
  const shortfall = results.find((result) => result.shortfall)?.shortfall;
  if (shortfall) return { phase: "Inconclusive", message: shortfall, ratio: undefined };
  return summarize("Successful", results, "no regression was shown: ");
}

function judgeAspect(
  { name, blocks }: Aspect,
  alpha: number,
  { plannedBlocks, minRequests }: JudgeOptions,
): AspectResult {
  const evidence = evidenceAfterEach(blocks, { tolerance: TOLERANCE[name], plannedBlocks });
  // A block can be compared only if both versions served requests in it.
  const compared = blocks.filter(isShared);
  const [canary, baseline] = [
    total(compared.map((each) => each.canary)),
    total(compared.map((each) => each.baseline)),
  ];
  const expected = compared.reduce(
    (sum, each) => sum + (each.canary.all * each.baseline.bad) / each.baseline.all,
    0,
  );
  const ratio = expected > 0 ? canary.bad / expected : undefined;

  const edge = compared.at(-1)?.edge;
  const what = name === "errors" ? "errors" : `slow requests (above ${edge})`;
  const level =
    ratio === undefined
      ? `${percent(canary.bad / canary.all)}, against none in the baseline,`
      : `${ratio.toFixed(1)}× baseline`;
  const isEnough = Math.min(canary.all, baseline.all) >= minRequests && compared.length >= MIN_BLOCKS;
  return {
    ratio,
    // Uses the highest evidence so far, so that a late or failed check does not change the result.
    isWorse: evidence.some((each) => each >= 1 / alpha),
    sentence: `canary ${what} are ${level} over ${counted(canary.all)} requests`,
    shortfall: isEnough
      ? coverageShortfall(name, blocks)
      : `too little traffic to judge ${name}: ${counted(canary.all)} canary and ${counted(baseline.all)} baseline ` +
        `requests in ${compared.length} shared blocks, where ${counted(minRequests)} each in ${MIN_BLOCKS} are needed`,
  };
}

function isShared({ canary, baseline }: Block): boolean {
  return canary.all > 0 && baseline.all > 0;
}

/** Many requests in a few blocks say nothing of the rest, and a canary that has crashed reports no errors. */
function coverageShortfall(name: Aspect["name"], blocks: readonly Block[]): string | undefined {
  const shared = blocks.filter(isShared).length;
  const needed = Math.ceil(MIN_COVERAGE * blocks.length);
  if (shared < needed)
    return `too little data to judge ${name}: both versions served in ${shared} of ${blocks.length} blocks, where ${needed} are needed`;
  const silent = blocks.length - 1 - blocks.findLastIndex(isShared);
  if (silent > Math.max(MAX_SILENCE.blocks, MAX_SILENCE.share * blocks.length))
    return `too little data to judge ${name}: a version served nothing in each of the last ${silent} blocks`;
  return undefined;
}

function counted(requests: number): string {
  return Math.round(requests).toLocaleString("en-US");
}

function percent(share: number): string {
  return `${Number((100 * share).toPrecision(2))}%`;
}
