import { messageOf } from "@slipway/async";
import type { Result } from "@slipway/expr";
import type { HttpRequest } from "@slipway/http";
import { namespaceOf, type StringMap } from "@slipway/resources";
import { z } from "zod";
import { secretAddress, readAccount } from "../provider-kit/accounts.ts";
import { formatFloat, formatFloats } from "../provider-kit/format.ts";
import { exchange, joinUrl, JSON_CONTENT } from "../provider-kit/http.ts";
import { duration, replyOf, settingsOf } from "../provider-kit/parse.ts";
import type { MeasureRequest, MeasureResponse, Provider, ProviderContext } from "../provider-kit/provider.ts";
import { outcomeForSeries, pointsOf, severalSeriesError } from "../provider-kit/several-series.ts";

type Settings = z.infer<typeof fields>;

interface QueryResult {
  readonly value: number | readonly number[] | null;
  readonly metadata?: StringMap;
}

const DEFAULT_ADDRESS = "https://api.datadoghq.com";
const DEFAULT_SECRET = "datadog";
const MAX_GROUPS = 100;

const fields = z.object({
  apiVersion: z.enum(["", "v1", "v2"]).optional(),
  interval: duration("5m"),
  requestTimeout: duration("10s"),
  query: z.string().optional(),
  queries: z.record(z.string(), z.string()).default({}),
  formula: z.string().optional(),
  aggregator: z.string().optional(),
  secretRef: z.object({ name: z.string().optional(), namespaced: z.boolean().optional() }).default({}),
});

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

export const datadog: Provider<Pick<z.input<typeof fields>, "secretRef">> = {
  key: "datadog",
  measure,
  accountSecret: ({ secretRef }) => ({
    name: secretRef?.name || DEFAULT_SECRET,
    namespaced: secretRef?.namespaced,
  }),
  emptyResults: () => [{ shape: "float", value: null }],
};

async function measure(
  config: unknown,
  { conditions, now, signal }: MeasureRequest,
  context: ProviderContext,
): Promise<MeasureResponse> {
  const settings = settingsOf("datadog", fields, config);
  const error = settingsError(settings);
  if (error) throw new Error(`invalid datadog settings: ${error}`);
  const { address, headers } = await accountFor(settings, context);
  const isV2 = settings.apiVersion === "v2";
  const request = (isV2 ? scalarRequest : timeseriesRequest)(settings, now);

  const { status, body } = await exchange(
    { timeoutSeconds: settings.requestTimeout / 1000, signal },
    (send) =>
      send({ ...request, url: joinUrl(address, request.url), headers: { ...JSON_CONTENT, ...headers } }),
  );
  if (status === 401 || status === 403)
    throw new Error(`received authentication error response code: ${status} ${body}`);
  if (status !== 200) throw new Error(`received non 2xx response code: ${status} ${body}`);

  const { value, metadata } = isV2 ? scalarsIn(body) : lastPointIn(body);
  const result: Result = isList(value) ? { shape: "floats", value } : { shape: "float", value };
  return {
    ...outcomeForSeries(conditions, result, pointsOf(isList(value) ? value.map((each) => [each]) : []), now),
    value: typeof value === "number" ? formatFloat(value) : formatFloats(value ?? []),
    ...(metadata && { metadata }),
  };
}

function settingsError({ apiVersion, query, queries, formula, aggregator }: Settings): string | undefined {
  const { length } = Object.keys(queries);
  if (Boolean(query) === length > 0) return "give exactly one of query and queries";
  if (apiVersion !== "v2" && (length > 0 || aggregator)) return "queries and aggregator need apiVersion v2";
  if (formula && length === 0) return "a formula needs queries";
  return length > 1 && !formula ? "several queries need a formula" : undefined;
}

async function accountFor(
  { secretRef }: Settings,
  context: ProviderContext,
): Promise<{ address: string; headers: StringMap }> {
  const { name, namespaced } = secretRef;
  const { DD_API_KEY, DD_APP_KEY, DD_ADDRESS } = context.env;
  const keys = (api: string, app: string): StringMap => ({ "dd-api-key": api, "dd-application-key": app });
  if (namespaced && !name) throw new Error("secret name is required for namespaced credentials");
  if (!name && DD_API_KEY && DD_APP_KEY && DD_ADDRESS)
    return {
      address: secretAddress(DD_ADDRESS, context),
      headers: keys(context.markSecret(DD_API_KEY.trim()), context.markSecret(DD_APP_KEY.trim())),
    };

  try {
    const account = await readAccount(
      name || DEFAULT_SECRET,
      context,
      namespaced ? namespaceOf(context.run) : undefined,
    );
    const headers = keys(account.credential("api-key"), account.credential("app-key"));
    return { address: account.address("address", DEFAULT_ADDRESS), headers };
  } catch (cause) {
    throw new Error(`failed to find the credentials for datadog metrics provider: ${messageOf(cause)}`, {
      cause,
    });
  }
}

function timeseriesRequest({ query = "", interval }: Settings, now: number): Omit<HttpRequest, "headers"> {
  const seconds = (time: number): string => String(Math.floor(time / 1000));
  const parameters = new URLSearchParams({ query, from: seconds(now - interval), to: seconds(now) });
  return { method: "GET", url: `/api/v1/query?${parameters.toString()}` };
}

function scalarRequest(settings: Settings, now: number): Omit<HttpRequest, "headers"> {
  const { query, queries, formula, aggregator, interval } = settings;
  const attributes = {
    from: Math.floor(now - interval),
    to: now,
    queries: Object.entries(query ? { query } : queries).map(([name, text]) => ({
      data_source: "metrics",
      name,
      query: text,
      aggregator: aggregator || "last",
    })),
    formulas: formula ? [{ formula }] : [],
  };
  const body = JSON.stringify({ data: { type: "scalar_request", attributes } });
  return { method: "POST", url: "/api/v2/query/scalar", body };
}

function lastPointIn(body: string): QueryResult {
  const { status, error, errors, series } = replyOf("Datadog", timeseries, body);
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

function scalarsIn(body: string): QueryResult {
  const { errors, data } = replyOf("Datadog", scalars, body);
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
