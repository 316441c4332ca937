import type { AnalysisRunSpec } from "@slipway/resources";
import { defineTask } from "@slipway/workers/task";
import { RE2JS, RE2JSException } from "re2js";

/** What a run's `dryRun` and `measurementRetention` rules say of its metrics, by their names. */
export interface RuleMatches {
  readonly dryRun: ReadonlySet<string>;
  readonly retention: ReadonlyMap<string, number>;
  /** Names the first rule that covers no metric. */
  readonly error?: string | undefined;
}

export interface RuleInput extends Pick<AnalysisRunSpec, "dryRun" | "measurementRetention"> {
  readonly names: readonly string[];
}

export const NO_MATCHES: RuleMatches = { dryRun: new Set(), retention: new Map() };

export const matchRules = defineTask(
  "matching the dryRun and measurementRetention rules",
  ({ names, dryRun = [], measurementRetention = [] }: RuleInput): RuleMatches => {
    const covered = {
      dryRun: dryRun.map((rule) => names.filter(matcherOf(rule))),
      measurementRetention: measurementRetention.map((rule) => names.filter(matcherOf(rule))),
    };
    const [error] = Object.entries(covered).flatMap(([field, lists]) => {
      const index = lists.findIndex(({ length }) => length === 0);
      return index < 0 ? [] : `${field}[${index}]: Rule didn't match any metric name(s)`;
    });
    const limits = measurementRetention.flatMap(
      ({ limit }, index) => covered.measurementRetention[index]?.map((name) => [name, limit] as const) ?? [],
    );
    return { dryRun: new Set(covered.dryRun.flat()), retention: new Map(limits), error };
  },
  { timeoutSeconds: 60 },
);

/** Tells which names a rule covers. An invalid pattern covers none. */
export function matcherOf({ metricName }: { readonly metricName: string }): (name: string) => boolean {
  try {
    const pattern = RE2JS.compile(metricName);
    return (name) => pattern.test(name);
  } catch (error) {
    if (error instanceof RE2JSException) return () => false;
    throw error;
  }
}
