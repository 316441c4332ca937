// Most conditions were written for one series, and read only `result[0]` or `result[-1]`. When a query gives several, the
// order in which they come must not be what lets the measurement pass.
import { type End, readsOnly, type Result } from "@slipway/expr";
import { type Conditions, type Outcome, outcomeFor, phaseFor } from "./conditions.ts";

/** One series' candidate for the first or last element of the result. */
export interface Candidate {
  readonly element: unknown;
  /** Names it in a message. */
  readonly label: string;
  /** The numbers by which candidates are compared, in the same order for each. */
  readonly figures: readonly number[];
}

const ENDS: readonly End[] = [0, -1];
const MAX_FIGURES = 8;
const MAX_NAMED_SERIES = 10;

/** Like `outcomeFor`, but throws if the conditions pass on one series and would not on another. */
export function outcomeForSeries(
  conditions: Conditions,
  result: Result,
  candidatesAt: (end: End) => readonly Candidate[],
  now: number,
): Outcome {
  const outcome = outcomeFor(conditions, result, now);
  if (outcome.phase !== "Successful" || !Array.isArray(result.value)) return outcome;
  const written = [conditions.successCondition, conditions.failureCondition].flatMap((each) => each || []);
  const end = ENDS.find((each) => written.every((condition) => readsOnly(each, condition)));
  const candidates = end === undefined ? [] : candidatesAt(end);
  if (end === undefined || candidates.length < 2) return outcome;

  for (const { element, label } of extremesOf(candidates)) {
    const reordered = { ...result, value: (result.value as unknown[]).with(end, element) } as Result;
    if (phaseFor(conditions, reordered, now) !== "Successful")
      throw new Error(
        `the query returned ${candidates.length} series, and the conditions judge only the ${end === 0 ? "first" : "last"}, ` +
          `while another, ${label}, would not pass: aggregate them into one, or judge them with all(result, ...)`,
      );
  }
  return outcome;
}

/** For a provider whose `result` has room for one series. Judging the first alone would hide the others. */
export function severalSeriesError(names: readonly string[], advice: string): Error {
  const more = names.length > MAX_NAMED_SERIES ? ` and ${names.length - MAX_NAMED_SERIES} more` : "";
  const named = names.slice(0, MAX_NAMED_SERIES).join("; ");
  return new Error(`the query returned ${names.length} series (${named}${more}): ${advice}`);
}

/** For a result that lists the points of these series one after another. */
export function pointsOf(series: readonly (readonly unknown[])[]): (end: End) => Candidate[] {
  return (end) =>
    series.flatMap((points) => {
      const element = points.at(end);
      if (typeof element !== "number" && typeof element !== "bigint") return [];
      return { element, label: `at ${element}`, figures: [Number(element)] };
    });
}

/** Only the lowest and highest candidates are tried, which bounds the number of evaluations. */
function extremesOf(candidates: readonly Candidate[]): Set<Candidate> {
  const extremes = Array.from({ length: MAX_FIGURES }, (_, index) => {
    const figureOf = ({ figures }: Candidate): number => figures[index] ?? NaN;
    const sorted = candidates
      .filter((each) => !Number.isNaN(figureOf(each)))
      .toSorted((a, b) => figureOf(a) - figureOf(b));
    return [...sorted.slice(0, 1), ...sorted.slice(-1)];
  });
  return new Set(extremes.flat());
}
