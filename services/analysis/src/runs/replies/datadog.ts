import type { Result } from "@slipway/expr";
import type { StringMap } from "@slipway/resources";
import { z } from "zod";
import { formatFloat, formatFloats } from "../provider-kit/format.ts";
import { replyOf } from "../provider-kit/parse.ts";
import { defineEvaluator, type HttpReply } from "../provider-kit/reply.ts";
import { outcomeForSeries, pointsOf, severalSeriesError } from "../provider-kit/several-series.ts";

interface DatadogReply extends HttpReply {
  readonly isV2: boolean;
}

interface QueryResult {
  readonly value: number | readonly number[] | null;
  readonly metadata?: StringMap;
}

const MAX_GROUPS = 100;

const timeseries = z.object({
  status: z.string().nullish(),
  error: z.string().nullish(),
  errors: z.array(z.string()).nullish(),
  series: z
    .array(
      z.object({
        scope: z.string().nullish(),
        expression: z.string().nullish(),
        pointlist: z.array(z.tuple([z.number(), z.number().nullable()])),
      }),
    )
    .nullish(),
});

const column = z.object({
  name: z.string().nullish(),
  type: z.string().optional(),
  values: z.array(z.unknown()).nullish(),
});
const scalars = z.object({
  errors: z.string().nullish(),
  data: z
    .object({
      errors: z.string().nullish(),
      attributes: z.object({ columns: z.array(column).nullish() }).optional(),
    })
    .nullish(),
});

export const datadogReply = defineEvaluator("Datadog", (reply: DatadogReply, { conditions, now }) => {
  const { status, bytes, isV2 } = reply;
  if (status === 401 || status === 403)
    throw new Error(`received authentication error response code: ${status} ${bytes.toString()}`);
  if (status !== 200) throw new Error(`received non 2xx response code: ${status} ${bytes.toString()}`);

  const { value, metadata } = isV2 ? scalarsIn(bytes) : lastPointIn(bytes);
  const result: Result = isList(value) ? { shape: "floats", value } : { shape: "float", value };
  return {
    ...outcomeForSeries(conditions, result, pointsOf(isList(value) ? value.map((each) => [each]) : []), now),
    value: typeof value === "number" ? formatFloat(value) : formatFloats(value ?? []),
    ...(metadata && { metadata }),
  };
});

function lastPointIn(bytes: Buffer): QueryResult {
  const { status, error, errors, series } = replyOf("Datadog", timeseries, bytes);
  // An invalid query is answered with 200 and no series, which `default(result, 0)` would pass.
  const cause = error || errors?.join(", ") || (status === "error" && "Datadog gave no cause");
  if (cause) throw new Error(`There were errors in your query: ${cause}`);
  if (series && series.length > 1)
    throw severalSeriesError(
      series.map(({ scope, expression }) => (scope !== "*" && scope) || expression || "unnamed"),
      "aggregate them into one, or use apiVersion v2, whose result lists the groups",
    );
  // The newest interval is often still null.
  return { value: series?.[0]?.pointlist.findLast(([, value]) => value !== null)?.[1] ?? null };
}

function scalarsIn(bytes: Buffer): QueryResult {
  const { errors, data } = replyOf("Datadog", scalars, bytes);
  if (errors || data?.errors) throw new Error(`There were errors in your query: ${errors || data?.errors}`);
  const columns = data?.attributes?.columns ?? [];
  const groups = columns.filter(({ type }) => type === "group");
  const nameOf = (row: number): string =>
    groups
      .flatMap(({ values }) => values?.[row] ?? [])
      .map(String)
      .join(",");
  const numbers = columns.filter(({ type }) => !type || type === "number");
  if (numbers.length > 1)
    throw severalSeriesError(
      numbers.map(({ name }) => name || "unnamed"),
      "combine them with one formula",
    );
  const rows = (numbers[0]?.values ?? []).flatMap((value, row) =>
    typeof value === "number" ? [{ row, value }] : [],
  );
  if (rows.length > 1 && groups.length === 0)
    throw severalSeriesError(
      rows.map(({ row }) => `row ${row + 1}`),
      "aggregate them into one",
    );
  if (rows.length === 0 || groups.length === 0) return { value: rows[0]?.value ?? null };

  const isLong = rows.length > MAX_GROUPS;
  const kept = isLong
    ? rows.toSorted((a, b) => a.value - b.value).toSpliced(MAX_GROUPS / 2, rows.length - MAX_GROUPS)
    : rows;
  // Naming a row reads every column, so only the few that are kept get a name.
  const named = kept.map(({ row, value }) => ({ name: nameOf(row), value }));
  const metadata = { groups: JSON.stringify(named), ...(isLong && { groups_truncated: "true" }) };
  return { value: rows.map(({ value }) => value), metadata };
}

function isList(value: QueryResult["value"]): value is readonly number[] {
  return Array.isArray(value);
}
