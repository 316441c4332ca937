import type { End, NewRelicRow } from "@slipway/expr";
import { RateLimitedError } from "@slipway/http/rate-limit";
import { z } from "zod";
import { formatJson } from "../provider-kit/format.ts";
import { replyOf } from "../provider-kit/parse.ts";
import { defineEvaluator, type HttpReply } from "../provider-kit/reply.ts";
import { type Candidate, outcomeForSeries } from "../provider-kit/several-series.ts";

const nrql = z.object({ results: z.array(z.record(z.string(), z.unknown())).nullish() });
const graphqlError = z.object({
  message: z.string(),
  extensions: z.object({ errorClass: z.string().optional() }).nullish(),
});
const answer = z.object({
  errors: z.array(graphqlError).nullish(),
  data: z
    .object({ actor: z.object({ account: z.object({ nrql: nrql.nullish() }).nullish() }).nullish() })
    .nullish(),
});

export const newRelicReply = defineEvaluator(
  "New Relic",
  (reply: HttpReply, { conditions, now, maxLength }) => {
    const rows = rowsIn(reply);
    const value = rows.length > 1 ? rows : (rows[0] ?? []);
    return {
      ...outcomeForSeries(conditions, { shape: "newrelic", value }, (end) => facetsOf(rows, end), now),
      value: formatJson(value, maxLength),
    };
  },
);

function rowsIn({ ok, status, bytes }: HttpReply): NewRelicRow[] {
  if (!ok) throw new Error(`received non 2xx response code: ${status} ${bytes.toString()}`);
  const { errors, data } = replyOf("New Relic", answer, bytes);
  if (errors?.some(({ extensions }) => extensions?.errorClass === "TOO_MANY_REQUESTS"))
    throw new RateLimitedError("rate limited");
  if (errors?.length) throw new Error(errors.map(({ message }) => message).join(", "));
  const results = data?.actor?.account?.nrql?.results;
  if (!results) throw new Error("the reply is partial: it has neither results nor errors");
  return results.filter((row) => Object.keys(row).length > 0);
}

/** A FACET clause makes a series of each facet. Without one, several rows are the points of one series. */
function facetsOf(rows: readonly NewRelicRow[], end: End): Candidate[] {
  const ends = new Map<string, NewRelicRow>();
  for (const row of end === 0 ? rows.toReversed() : rows) ends.set(JSON.stringify(row["facet"] ?? null), row);
  return [...ends].map(([facet, row]) => ({
    element: row,
    label: `the facet ${facet}`,
    figures: figuresIn(row),
  }));
}

/** Functions such as `percentile` nest their numbers. A null keeps its place, so that rows stay comparable. */
function figuresIn(value: unknown): number[] {
  if (typeof value === "number" || value === null) return [value ?? NaN];
  return typeof value === "object" ? Object.values(value).flatMap(figuresIn) : [];
}
