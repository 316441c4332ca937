import { z } from "zod";
import { formatFloat, formatFloats } from "../provider-kit/format.ts";
import { parseJson } from "../provider-kit/parse.ts";
import { defineEvaluator, type HttpReply } from "../provider-kit/reply.ts";
import { outcomeForSeries, pointsOf } from "../provider-kit/several-series.ts";

interface QueryResult {
  readonly result:
    | { readonly shape: "float"; readonly value: number }
    | { readonly shape: "floats"; readonly value: readonly number[] };
  /** The same numbers, series by series. */
  readonly series: readonly (readonly number[])[];
  readonly warnings: readonly string[];
}

const FLOAT = /^(NaN|[-+]?(Inf|\d+(\.\d+)?(e[-+]?\d+)?))$/;

/** `[time, "value"]`. The value is a string because JSON has no NaN or infinity. */
const sample = z
  .tuple([z.number(), z.string().regex(FLOAT)])
  .transform(([, text]) => Number(text.replace("Inf", "Infinity")));

/** Some compatible servers write an empty list as null. */
const listOf = <Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> =>
  z
    .array(item)
    .nullable()
    .transform((items) => items ?? []);

const warningList = listOf(z.string()).default([]);
const completeness = z.object({ isPartial: z.boolean().nullish(), warnings: warningList });

/** A warning about the query itself, such as that a metric may not be a counter. */
const ANNOTATION = /PromQL (info|warning)|^\d+ more (\w+ )?annotations omitted$/;

const success = z.object({
  status: z.literal("success"),
  warnings: warningList,
  data: z.discriminatedUnion("resultType", [
    z.object({ resultType: z.literal("scalar"), result: sample }),
    z.object({ resultType: z.literal("vector"), result: listOf(z.object({ value: sample })) }),
    z.object({ resultType: z.literal("matrix"), result: listOf(z.object({ values: z.array(sample) })) }),
    z.object({ resultType: z.literal("string") }),
  ]),
});

const errorReply = z.object({
  status: z.literal("error"),
  errorType: z.string().default("error"),
  error: z.string(),
});

const labelledMatrix = z.object({
  status: z.literal("success"),
  data: z.object({
    result: listOf(
      z.object({
        metric: z.record(z.string(), z.string()),
        values: z.array(z.tuple([z.number(), z.string().regex(FLOAT).transform(Number)])),
      }),
    ),
  }),
});

export const prometheusReply = defineEvaluator("Prometheus", (reply: HttpReply, { conditions, now }) => {
  const { result, series, warnings } = parseQueryResult(reply);
  return {
    ...outcomeForSeries(conditions, result, pointsOf(series), now),
    value: result.shape === "float" ? formatFloat(result.value) : formatFloats(result.value),
    ...(warnings.length > 0 && {
      metadata: { warnings: warnings.map((text) => `"${text}"`).join(", ") },
    }),
  };
});

/** The series in the reply to a range query, with their labels and times. */
export function parseSeries(reply: HttpReply): z.infer<typeof labelledMatrix>["data"]["result"] {
  return read(labelledMatrix, reply).data.result;
}

function read<T>(shape: z.ZodType<T>, { status, ok, bytes }: HttpReply): T {
  const document = parseJson(bytes.toString());
  const error = errorReply.safeParse(document).data;
  if (error !== undefined) throw new Error(`${error.errorType}: ${error.error}`);
  if (!ok) throw new Error(`received non 2xx response code: ${status}`);
  requireComplete(document);

  const parsed = shape.safeParse(document);
  if (parsed.success) return parsed.data;
  const field = parsed.error.issues[0]?.path.join(".");
  throw new Error(`the reply is not a Prometheus result made of floats${field ? `: see ${field}` : ""}`);
}

/** Prometheus and Thanos report a store that did not answer only in a warning, whose text can be anything. */
function requireComplete(document: unknown): void {
  const { isPartial, warnings = [] } = completeness.safeParse(document).data ?? {};
  if (isPartial) throw new Error("the reply is partial: the server marked it isPartial");
  const fromStorage = warnings.filter((warning) => !ANNOTATION.test(warning));
  if (fromStorage.length > 0) throw new Error(`the reply may be partial: ${fromStorage.join("; ")}`);
}

/** The numbers in a reply of Prometheus' query API, without their labels. Throws for any other reply. */
function parseQueryResult(reply: HttpReply): QueryResult {
  const { data, warnings } = read(success, reply);
  const listed = (series: number[][]): QueryResult => ({
    result: { shape: "floats", value: series.flat() },
    series,
    warnings,
  });
  switch (data.resultType) {
    case "scalar":
      return { result: { shape: "float", value: data.result }, series: [[data.result]], warnings };
    case "vector":
      return listed(data.result.map(({ value }) => [value]));
    case "matrix":
      return listed(data.result.map(({ values }) => values));
    case "string":
      throw new Error("Prometheus metric type not supported");
  }
}
