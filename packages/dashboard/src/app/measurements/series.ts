// The data for a metric's chart: its values, and the limits in its conditions.
import type { Metric } from "@slipway/api/analysis";

export interface Point {
  readonly time: number;
  readonly value: number;
  readonly phase: string;
}

export interface Limit {
  readonly value: number;
  /** Such as "pass ≥ 0.95". */
  readonly label: string;
}

export interface Series {
  readonly points: readonly Point[];
  readonly limits: readonly Limit[];
}

const NUMBER = String.raw`-?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?`;
const PATH = String.raw`result((?:\[\d+\]|\.\w+)*)`;
const OPERAND = String.raw`(?:(?:asFloat|asInt|float|int)\(\s*${PATH}\s*\)|${PATH})`;
const OPERATOR = "(<=|>=|==|<|>)";
/** Only a whole clause counts: in `result * 100 > 5`, 5 is not a limit on the result. */
const CLAUSES = {
  forwards: new RegExp(String.raw`^${OPERAND}\s*${OPERATOR}\s*(${NUMBER})$`),
  backwards: new RegExp(String.raw`^(${NUMBER})\s*${OPERATOR}\s*${OPERAND}$`),
};
const SIGNS: Readonly<Record<string, readonly [forwards: string, backwards: string]>> = {
  "<=": ["≤", "≥"],
  ">=": ["≥", "≤"],
  "==": ["=", "="],
  "<": ["<", ">"],
  ">": [">", "<"],
};

export function seriesOf({ successCondition, failureCondition, measurements }: Metric): Series {
  const comparisons = [
    ...comparisonsIn(successCondition, "pass"),
    ...comparisonsIn(failureCondition, "fail"),
  ];
  const path = comparisons[0]?.path;
  const points = measurements.flatMap(({ value: text, phase, finishedAt }) => {
    const value = numberIn(text, path);
    return value === undefined || finishedAt === undefined
      ? []
      : [{ time: finishedAt.getTime(), value, phase }];
  });
  const labels = new Map<number, string[]>();
  for (const { value, label } of comparisons.filter((each) => each.path === path))
    labels.set(value, [...(labels.get(value) ?? []), label]);
  return { points, limits: [...labels].map(([value, all]) => ({ value, label: all.join(", ") })) };
}

function comparisonsIn(condition: string, outcome: string): (Limit & { path: string })[] {
  if (/!(?!=)|\bnot\b/.test(condition.replace(/(!|not )\s*is\w+\(/g, ""))) return [];
  return condition.split(/&&|\|\||\band\b|\bor\b/).flatMap((part) => {
    const bare = part.replace(/^[\s(]+|[\s)]+$/g, "");
    const clause = /\([^)]*$/.test(bare) ? `${bare})` : bare;
    const limit = (path = "", sign = "", number = ""): Limit & { path: string } => ({
      path,
      value: Number(number),
      label: `${outcome} ${sign} ${number}`,
    });
    const [forwards, backwards] = [CLAUSES.forwards.exec(clause), CLAUSES.backwards.exec(clause)];
    if (forwards) return [limit(forwards[1] ?? forwards[2], SIGNS[forwards[3] ?? ""]?.[0], forwards[4])];
    return backwards
      ? [limit(backwards[3] ?? backwards[4], SIGNS[backwards[2] ?? ""]?.[1], backwards[1])]
      : [];
  });
}

/** Without a path, the value itself or the first of a list. */
function numberIn(text: string, path: string | undefined): number | undefined {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    return undefined;
  }
  for (const key of path?.match(/\w+/g) ?? [])
    value = (value as Record<string, unknown> | null | undefined)?.[key];
  const found: unknown = path === undefined && Array.isArray(value) ? value[0] : value;
  const number = typeof found === "string" && found.trim() !== "" ? Number(found) : found;
  return typeof number === "number" && Number.isFinite(number) ? number : undefined;
}
