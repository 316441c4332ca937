import { messageOf } from "@slipway/async";
import { evaluateTime } from "@slipway/expr";
import { parseDuration } from "@slipway/expr/duration";
import type { PrometheusMetric } from "@slipway/resources";
import { formatFloat, formatFloats } from "../provider-kit/format.ts";
import { queryPrometheus, type Query } from "../provider-kit/prometheus-client.ts";
import { parseQueryResult } from "../provider-kit/prometheus-reply.ts";
import type { MeasureRequest, MeasureResponse, Provider, ProviderContext } from "../provider-kit/provider.ts";
import { outcomeForSeries, pointsOf } from "../provider-kit/several-series.ts";

export const prometheus: Provider<PrometheusMetric> = {
  key: "prometheus",
  measure,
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
  { conditions, now, signal }: MeasureRequest,
  context: ProviderContext,
): Promise<MeasureResponse> {
  const { result, series, warnings } = parseQueryResult(
    await queryPrometheus(config, queryOf(config, now), context, signal),
  );
  return {
    ...outcomeForSeries(conditions, result, pointsOf(series), now),
    value: result.shape === "float" ? formatFloat(result.value) : formatFloats(result.value),
    ...(warnings.length > 0 && {
      metadata: { warnings: warnings.map((text) => `"${text}"`).join(", ") },
    }),
  };
}

function queryOf({ query = "", rangeQuery }: PrometheusMetric, now: number): Query {
  if (rangeQuery === undefined) return { api: "query", parameters: { query, time: seconds(now) } };

  const { start = "", end = "", step = "" } = rangeQuery;
  const parameters = {
    query,
    start: seconds(parsed("start as time", () => evaluateTime(start, now))),
    end: seconds(parsed("end as time", () => evaluateTime(end, now))),
    step: seconds(parsed("step as duration", () => parseDuration(step))),
  };
  return { api: "query_range", parameters };
}

function parsed(what: string, parse: () => number): number {
  try {
    return parse();
  } catch (cause) {
    throw new Error(`failed to parse rangeQuery.${what}: ${messageOf(cause)}`, { cause });
  }
}

function seconds(milliseconds: number): string {
  return formatFloat(milliseconds / 1000);
}
