import { z } from "zod";
import { outcomeFor } from "../provider-kit/conditions.ts";
import { exchange, joinUrl } from "../provider-kit/http.ts";
import { replyOf, settingsOf } from "../provider-kit/parse.ts";
import type { MeasureRequest, MeasureResponse, Provider } from "../provider-kit/provider.ts";
import { severalSeriesError } from "../provider-kit/several-series.ts";

const TIMEOUT_SECONDS = 10;

const fields = z.object({ address: z.string().min(1), query: z.string().min(1) });

const numeral = z.string().trim().min(1).transform(Number).pipe(z.number());
const targets = z.array(
  z.object({
    target: z.string().default("unnamed"),
    datapoints: z.array(z.tuple([z.union([z.number(), numeral]).nullable(), z.unknown()])),
  }),
);

export const graphite: Provider = {
  key: "graphite",
  measure,
  emptyResults: () => [{ shape: "floats", value: [] }],
};

async function measure(
  config: unknown,
  { conditions, now, signal }: MeasureRequest,
): Promise<MeasureResponse> {
  const { address, query } = settingsOf("graphite", fields, config);
  // The query is a query string already, which a manifest may have spread over several lines.
  const url = joinUrl(address, `/render?${query.replace(/\s/g, "").replaceAll("#", "%23")}&format=json`);
  const { status, body } = await exchange({ timeoutSeconds: TIMEOUT_SECONDS, signal }, (send) =>
    send({ method: "GET", url, headers: {} }),
  );
  if (status >= 400) throw new Error(`error response: ${body}`);

  const series = replyOf("Graphite", targets, body);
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
}
