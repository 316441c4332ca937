/** By nearest rank. */
export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.max(Math.ceil(share * values.length) - 1, 0)] ?? Number.NaN;
}

export function median(values: readonly number[]): number {
  return percentile(values, 0.5);
}

export function rounded(figures: Readonly<Record<string, number>>): Record<string, number> {
  return Object.fromEntries(Object.entries(figures).map(([key, value]) => [key, Number(value.toFixed(4))]));
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

/** For each figure, its median over the rounds. */
function medians<Round extends Readonly<Record<string, number>>>(rounds: readonly Round[]): Round {
  const keys = Object.keys(rounds[0] ?? {});
  return Object.fromEntries(
    keys.map((key) => [key, median(rounds.flatMap((round) => round[key] ?? []))]),
  ) as Round;
}

/** Three rounds, one after another, each reported as it ends. */
export async function inRounds<Round extends Readonly<Record<string, number>>>(
  round: (number: number) => Promise<Round>,
): Promise<Round> {
  const rounds = [];
  for (const number of [1, 2, 3]) {
    rounds.push(await round(number));
    console.error(`round ${number}: ${JSON.stringify(rounded(rounds.at(-1) ?? {}))}`);
  }
  return medians(rounds);
}

/** Each is the first figure named over the second. It is left out if either is missing. */
export function ratios(
  figures: Readonly<Record<string, number>>,
  wanted: Readonly<Record<string, readonly [string, string]>>,
): Record<string, number> {
  return Object.fromEntries(
    Object.entries(wanted).flatMap(([name, names]) => {
      const [over, under] = names.map((each) => figures[each]);
      return over === undefined || under === undefined ? [] : [[name, over / under]];
    }),
  );
}
