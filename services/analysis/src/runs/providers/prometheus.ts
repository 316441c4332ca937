import { durationError } from "@slipway/expr/duration";
import { errorAt, type PrometheusMetric } from "@slipway/resources";
import { usesArg } from "../../templates/args.ts";
import { formatFloat } from "../provider-kit/format.ts";
import { lintServer, queryPrometheus, type Query } from "../provider-kit/prometheus-client.ts";
import type { MeasureRequest, Provider, ProviderContext } from "../provider-kit/provider.ts";
import type { MeasureResponse } from "../provider-kit/reply.ts";
import { prometheusReply } from "../replies/prometheus.ts";
import { evaluateRange } from "./prometheus-range.ts";

export const prometheus: Provider<PrometheusMetric> = {
  key: "prometheus",
  measure,
  *lint(config, at) {
    yield* lintServer(config, at);
    const { step } = config.rangeQuery ?? {};
    const error = step === undefined || usesArg(step) ? undefined : durationError(step);
    if (error !== undefined) yield errorAt(at("rangeQuery", "step"), error);
  },
  metadata: ({ query }) => (query ? { ResolvedPrometheusQuery: query } : undefined),
  emptyResults: () => [
    { shape: "floats", value: [] },
    { shape: "floats", value: [NaN] },
    { shape: "float", value: NaN },
  ],
  canBacktest: true,
};

async function measure(
  config: PrometheusMetric,
  request: MeasureRequest,
  context: ProviderContext,
): Promise<MeasureResponse> {
  const query = await queryOf(config, request);
  return request.evaluate(prometheusReply, await queryPrometheus(config, query, context, request.exchange));
}

async function queryOf(
  { query = "", rangeQuery }: PrometheusMetric,
  { now, offload }: MeasureRequest,
): Promise<Query> {
  if (rangeQuery === undefined) return { api: "query", parameters: { query, time: seconds(now) } };
  const { start, end, step } = await offload(evaluateRange, { ...rangeQuery, now });
  return {
    api: "query_range",
    parameters: { query, start: seconds(start), end: seconds(end), step: seconds(step) },
  };
}

function seconds(milliseconds: number): string {
  return formatFloat(milliseconds / 1000);
}
