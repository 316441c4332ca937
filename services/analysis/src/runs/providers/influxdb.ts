import type { InfluxValue } from "@slipway/expr";
import { parse } from "csv-parse/sync";
import { z } from "zod";
import { readAccount } from "../provider-kit/accounts.ts";
import { formatSpaced } from "../provider-kit/format.ts";
import { exchange, joinUrl, JSON_CONTENT } from "../provider-kit/http.ts";
import { settingsOf } from "../provider-kit/parse.ts";
import type { MeasureRequest, MeasureResponse, Provider, ProviderContext } from "../provider-kit/provider.ts";
import { outcomeForSeries, pointsOf } from "../provider-kit/several-series.ts";

const DEFAULT_SECRET = "influxdb";
const TIMEOUT_SECONDS = 30;

const fields = z.object({ query: z.string().min(1), profile: z.string().optional() });

export const influxdb: Provider<{ profile?: string }> = {
  key: "influxdb",
  measure,
  accountSecret: ({ profile }) => ({ name: profile || DEFAULT_SECRET }),
  emptyResults: () => [{ shape: "influx", value: [] }],
};

async function measure(
  config: unknown,
  { conditions, now, signal }: MeasureRequest,
  context: ProviderContext,
): Promise<MeasureResponse> {
  const { query, profile } = settingsOf("influxdb", fields, config);
  const account = await readAccount(profile || DEFAULT_SECRET, context);
  const request = {
    method: "POST",
    url: joinUrl(
      account.address("address"),
      `/api/v2/query?org=${encodeURIComponent(account.required("org"))}`,
    ),
    headers: { ...JSON_CONTENT, authorization: `Token ${account.credential("authToken")}` },
    body: JSON.stringify({ query, type: "flux", dialect: { annotations: ["datatype", "default"] } }),
  };
  const { ok, status, body } = await exchange({ timeoutSeconds: TIMEOUT_SECONDS, signal }, (send) =>
    send(request),
  );
  if (!ok) throw new Error(`received non 2xx response code: ${status} ${body}`);

  const series = seriesIn(body);
  const value = series.flat();
  return {
    ...outcomeForSeries(conditions, { shape: "influx", value }, pointsOf(series), now),
    value: formatSpaced(value),
  };
}

/** Annotated CSV is a series of tables, each with its annotations, then its header, then its rows. */
function seriesIn(csv: string): InfluxValue[][] {
  const all: InfluxValue[][] = [];
  let table: { types: string[]; defaults?: string[]; header?: string[]; series?: string } | undefined;
  for (const row of parse(csv, { relax_column_count: true, skip_empty_lines: true, bom: true })) {
    if (row[0] === "#datatype") table = { types: row };
    else if (table === undefined) throw new Error("the reply is not annotated CSV");
    else if (row[0] === "#default") table.defaults = row;
    else if (row[0]?.startsWith("#")) continue;
    else if (table.header === undefined) table.header = row;
    // A query that fails after its first rows were sent ends with such a table.
    else if (table.header[1] === "error") throw new Error(row[1]);
    else if (row.length < table.header.length) throw new Error("the reply is partial: a row is cut short");
    else {
      const column = table.header.indexOf("_value");
      const value = typed(row[column] || table.defaults?.[column], table.types[column]);
      // Series with the same columns share a header, and differ in the column `table`.
      const series = row[table.header.indexOf("table")] ?? "";
      if (series !== table.series) all.push([]);
      all.at(-1)?.push(value);
      table.series = series;
    }
  }
  return all;
}

function typed(text: string | undefined, type: string | undefined): InfluxValue {
  if (!text) return null;
  if (type === "double") return Number(text.replace("Inf", "Infinity"));
  if (type === "long" || type === "unsignedLong") return BigInt(text);
  if (type === "boolean") return text === "true";
  return type?.startsWith("dateTime") ? new Date(text) : text;
}
