import type { End } from "@slipway/expr";
import { RateLimitedError } from "@slipway/http";
import { z } from "zod";
import { regionOf, signed } from "../provider-kit/aws.ts";
import { formatSpaced } from "../provider-kit/format.ts";
import { exchange, type HttpReply } from "../provider-kit/http.ts";
import { duration, parseJson, replyOf, settingsOf } from "../provider-kit/parse.ts";
import type { MeasureRequest, MeasureResponse, Provider, ProviderContext } from "../provider-kit/provider.ts";
import { type Candidate, outcomeForSeries } from "../provider-kit/several-series.ts";

const TIMEOUT_SECONDS = 30;
const MAX_PAGES = 20;
/** A condition may pick any of a metric's queries by its index. */
const LINTED_QUERIES = 20;
const NO_POINTS = { Id: "", Label: "", StatusCode: "Complete", Values: [] };
const HEADERS = {
  "content-type": "application/x-amz-json-1.0",
  "x-amz-target": "GraniteServiceVersion20100801.GetMetricData",
};

/** Argo Rollouts stores an empty string for a field that is not set, which AWS would reject. */
const text = z
  .string()
  .optional()
  .transform((value) => value || undefined);
const seconds = z.union([z.int(), z.string().regex(/^\d+$/).transform(Number)]).optional();

const metricStat = z.object({
  metric: z.object({
    namespace: text,
    metricName: text,
    dimensions: z.array(z.object({ name: text, value: text })).optional(),
  }),
  period: seconds,
  stat: text,
  unit: text,
});
const query = z.object({
  id: text,
  expression: text,
  label: text,
  period: seconds,
  returnData: z.boolean().optional(),
  metricStat: metricStat.optional(),
});
const fields = z.object({ interval: duration("5m"), metricDataQueries: z.array(query).min(1) });

const messages = z
  .array(z.object({ Code: z.string().default(""), Value: z.string().default("") }))
  .default([]);
const series = z.object({
  Id: z.string(),
  Label: z.string().default(""),
  StatusCode: z.string().default(""),
  // The protocol spells NaN and the infinities as strings.
  Values: z
    .array(z.union([z.number(), z.enum(["NaN", "Infinity", "-Infinity"]).transform(Number)]))
    .default([]),
  Timestamps: z.array(z.number().transform((time) => new Date(time * 1000))).default([]),
  Messages: messages,
});
const reply = z.object({
  MetricDataResults: z.array(series),
  Messages: messages,
  NextToken: z.string().nullish(),
});
const errorReply = z.object({ __type: z.string().default(""), message: text, Message: text });

type Page = z.infer<typeof reply>;
type Series = z.infer<typeof series>;

export const cloudWatch: Provider = {
  key: "cloudWatch",
  measure,
  emptyResults: () => [
    { shape: "cloudwatch", value: Array.from({ length: LINTED_QUERIES }, () => NO_POINTS) },
  ],
};

async function measure(
  config: unknown,
  { conditions, now, signal }: MeasureRequest,
  context: ProviderContext,
): Promise<MeasureResponse> {
  const { interval, metricDataQueries } = settingsOf("cloudWatch", fields, config);
  const input = {
    StartTime: Math.floor((now - interval) / 1000),
    EndTime: Math.floor(now / 1000),
    MetricDataQueries: capitalised(metricDataQueries),
  };
  const request = { method: "POST", url: endpointIn(context.env), headers: HEADERS };
  const pages = await exchange({ timeoutSeconds: TIMEOUT_SECONDS, signal }, (send) => {
    const ask = signed(send, { service: "monitoring" }, context);
    return allPages(async (NextToken) =>
      pageIn(await ask({ ...request, body: JSON.stringify({ ...input, NextToken }) })),
    );
  });
  const [value, Messages] = [joined(pages), pages.flatMap((page) => page.Messages)];
  requireComplete(value, Messages);
  return {
    ...outcomeForSeries(
      conditions,
      { shape: "cloudwatch", value },
      (end) => seriesOfQueryAt(end, value),
      now,
    ),
    value: formatSpaced(value.map(({ Values }) => Values)),
    ...(Messages.length > 0 && {
      metadata: { messages: Messages.map(({ Code, Value }) => `${Code}:${Value}`).join(",") },
    }),
  };
}

async function allPages(read: (token: string | undefined) => Promise<Page>): Promise<Page[]> {
  const pages: Page[] = [];
  while (pages.length < MAX_PAGES) {
    const page = await read(pages.at(-1)?.NextToken ?? undefined);
    pages.push(page);
    if (!page.NextToken) return pages;
  }
  throw new Error(`the reply is partial: CloudWatch has more than ${MAX_PAGES} pages of it`);
}

/** A series goes on from page to page. A search gives many series under one Id, and their labels may repeat too. */
function joined(pages: readonly Page[]): Series[] {
  const whole = new Map<string, Series>();
  for (const { MetricDataResults } of pages) {
    const seen = new Map<string, number>();
    for (const part of MetricDataResults) {
      const name = JSON.stringify([part.Id, part.Label]);
      seen.set(name, (seen.get(name) ?? 0) + 1);
      const key = `${name}${seen.get(name)}`;
      const before = whole.get(key);
      whole.set(key, before ? continued(before, part) : part);
    }
  }
  return [...whole.values()];
}

function continued(before: Series, part: Series): Series {
  return {
    ...part,
    // A later page does not bring back the points that an earlier one failed to give.
    StatusCode: ["PartialData", "Complete"].includes(before.StatusCode) ? part.StatusCode : before.StatusCode,
    Values: before.Values.concat(part.Values),
    Timestamps: before.Timestamps.concat(part.Timestamps),
    Messages: before.Messages.concat(part.Messages),
  };
}

function requireComplete(results: Series[], general: Page["Messages"]): void {
  for (const { Id, StatusCode, Messages } of results) {
    if (StatusCode === "Complete") continue;
    const causes = Messages.map(({ Value }) => `: ${Value}`).join("");
    throw new Error(`the reply is partial: query ${Id} has the StatusCode "${StatusCode}"${causes}`);
  }
  // A query that meets a limit, as with MaxMetricsExceeded, is answered as far as the limit allows.
  const limit = [...general, ...results.flatMap(({ Messages }) => Messages)].find(({ Code }) =>
    Code.endsWith("Exceeded"),
  );
  if (limit) throw new Error(`the reply is partial: ${limit.Code}: ${limit.Value}`);
}

/** The manifest fixes the order of the queries, but not that of the series which one search or GROUP BY gives. */
function seriesOfQueryAt(end: End, results: readonly Series[]): Candidate[] {
  return results
    .filter(({ Id, Values }) => Id === results.at(end)?.Id && Values.length > 0)
    .map((element) => {
      const { Label, Values } = element;
      const sorted = Values.toSorted((a, b) => a - b);
      const sum = Values.reduce((total, each) => total + each);
      const figures = [Values[0], Values.at(-1), sorted[0], sorted.at(-1), sum, sum / Values.length].map(
        Number,
      );
      return { element, label: JSON.stringify(Label), figures };
    });
}

function endpointIn(env: ProviderContext["env"]): string {
  const region = regionOf(undefined, env);
  const own = `https://monitoring.${region}.amazonaws.com${region.startsWith("cn-") ? ".cn" : ""}/`;
  return env["AWS_ENDPOINT_URL_CLOUDWATCH"] || env["AWS_ENDPOINT_URL"] || own;
}

/** The API's field names are those of the manifest, capitalised. */
function capitalised(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(capitalised);
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, each]) => [
      key.charAt(0).toUpperCase() + key.slice(1),
      capitalised(each),
    ]),
  );
}

function pageIn({ ok, status, body }: HttpReply): Page {
  if (ok) return replyOf("CloudWatch", reply, body);
  const { __type: type = "", message, Message } = errorReply.safeParse(parseJson(body)).data ?? {};
  const code = type.slice(type.lastIndexOf("#") + 1);
  // AWS throttles with a 400.
  if (code.startsWith("Throttling")) throw new RateLimitedError("rate limited");
  throw new Error(`CloudWatch answered ${status} ${code}: ${message ?? Message ?? body}`);
}
