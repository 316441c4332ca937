import type { Found } from "./survey.ts";

/** Two sources that count the same requests, such as a mesh and the application, differ by less than this. */
const COMPARABLE = 0.5;
const WORTH_NAMING = 0.05;

/**
 * The first candidate that sees most of the requests, preferring one that shows errors. `unjudged` is one that sees
 * requests of the other protocol.
 */
export function choose(all: readonly Found[]): { chosen: Found; unjudged: Found | undefined } | undefined {
  const hasKnownName = all.some((each) => !each.metrics.isGuess && rateOf(each) > 0);
  const candidates = all.filter(({ metrics }) => !(hasKnownName && metrics.isGuess));
  const most = Math.max(...candidates.map(rateOf));
  const busy = candidates.filter((each) => rateOf(each) >= COMPARABLE * most);
  const chosen = busy.find(({ metrics }) => metrics.errors) ?? busy[0];
  if (chosen === undefined) return undefined;

  const { protocol } = chosen.metrics;
  const isOfOtherProtocol = ({ metrics }: Found): boolean =>
    protocol !== undefined && (metrics.protocol ?? protocol) !== protocol;
  return {
    chosen,
    unjudged: all.find((each) => isOfOtherProtocol(each) && rateOf(each) > WORTH_NAMING * most),
  };
}

function rateOf({ traffic }: Found): number {
  return traffic.perSecond;
}
