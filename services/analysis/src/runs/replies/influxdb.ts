import type { InfluxValue } from "@slipway/expr";
import { parse } from "csv-parse/sync";
import { formatSpaced } from "../provider-kit/format.ts";
import { defineEvaluator, type HttpReply } from "../provider-kit/reply.ts";
import { outcomeForSeries, pointsOf } from "../provider-kit/several-series.ts";

export const influxdbReply = defineEvaluator(
  "InfluxDB",
  ({ ok, status, bytes }: HttpReply, { conditions, now }) => {
    const body = bytes.toString();
    if (!ok) throw new Error(`received non 2xx response code: ${status} ${body}`);

    const series = seriesIn(body);
    const value = series.flat();
    return {
      ...outcomeForSeries(conditions, { shape: "influx", value }, pointsOf(series), now),
      value: formatSpaced(value),
    };
  },
);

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
