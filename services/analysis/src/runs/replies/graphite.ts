import { z } from "zod";
import { outcomeFor } from "../provider-kit/conditions.ts";
import { replyOf } from "../provider-kit/parse.ts";
import { defineEvaluator, type HttpReply } from "../provider-kit/reply.ts";
import { severalSeriesError } from "../provider-kit/several-series.ts";

const numeral = z.string().trim().min(1).transform(Number).pipe(z.number());
const targets = z.array(
  z.object({
    target: z.string().default("unnamed"),
    datapoints: z.array(z.tuple([z.union([z.number(), numeral]).nullable(), z.unknown()])),
  }),
);

export const graphiteReply = defineEvaluator(
  "Graphite",
  ({ status, bytes }: HttpReply, { conditions, now }) => {
    if (status >= 400) throw new Error(`error response: ${bytes.toString()}`);

    const series = replyOf("Graphite", targets, bytes);
    if (series.length > 1)
      throw severalSeriesError(
        series.map(({ target }) => target),
        "combine them into one, as maxSeries does",
      );
    const value = (series[0]?.datapoints ?? []).flatMap(([point]) => point ?? []);
    return {
      ...outcomeFor(conditions, { shape: "floats", value }, now),
      value: `[${value.map((each) => each.toFixed(6)).join(",")}]`,
    };
  },
);
