import { messageOf } from "@slipway/async";
import { evaluateTime } from "@slipway/expr";
import { parseDuration } from "@slipway/expr/duration";
import type { PrometheusMetric } from "@slipway/resources";
import { defineTask } from "@slipway/workers/task";

type Input = NonNullable<PrometheusMetric["rangeQuery"]> & { readonly now: number };

/** A range's start and end are expressions. All three results are in milliseconds. */
export const evaluateRange = defineTask(
  "evaluating rangeQuery",
  ({ start = "", end = "", step = "", now }: Input) => ({
    start: parsed("start as time", () => evaluateTime(start, now)),
    end: parsed("end as time", () => evaluateTime(end, now)),
    step: parsed("step as duration", () => parseDuration(step)),
  }),
);

function parsed(what: string, parse: () => number): number {
  try {
    return parse();
  } catch (cause) {
    throw new Error(`failed to parse rangeQuery.${what}: ${messageOf(cause)}`, { cause });
  }
}
