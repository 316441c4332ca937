import { inlineWorkers } from "@slipway/workers/testing";
import { TASKS } from "../../tasks.ts";
import type { Conditions } from "../provider-kit/conditions.ts";
import { exchangeIn } from "../provider-kit/http.ts";
import type { MeasureRequest } from "../provider-kit/provider.ts";

export function firstMeasurement(
  conditions: Conditions = {},
  signal = new AbortController().signal,
): MeasureRequest {
  const [{ offload }, now] = [inlineWorkers(TASKS), Date.now()];
  return {
    ordinal: 1,
    now,
    since: now,
    signal,
    offload,
    exchange: exchangeIn({ signal, markSecret() {}, beforeLargeReply: async () => {} }),
    evaluate: (evaluator, reply) =>
      offload(evaluator, { reply, evaluation: { conditions, now, maxLength: Infinity } }),
  };
}
