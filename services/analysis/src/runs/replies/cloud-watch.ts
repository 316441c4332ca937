import type { End } from "@slipway/expr";
import { RateLimitedError } from "@slipway/http/rate-limit";
import { defineTask } from "@slipway/workers/task";
import { z } from "zod";
import { formatSpaced } from "../provider-kit/format.ts";
import { parseJson, replyOf } from "../provider-kit/parse.ts";
import { defineEvaluator, type HttpReply } from "../provider-kit/reply.ts";
import { type Candidate, outcomeForSeries } from "../provider-kit/several-series.ts";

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
const errorReply = z.object({
  __type: z.string().default(""),
  message: z.string().optional(),
  Message: z.string().optional(),
});

type Page = z.infer<typeof reply>;
type Series = z.infer<typeof series>;

export const readNextToken = defineTask(
  "reading a page of CloudWatch's reply",
  (page: HttpReply) => pageIn(page).NextToken ?? undefined,
);

export const cloudWatchReply = defineEvaluator("CloudWatch", (replies: HttpReply[], { conditions, now }) => {
  const pages = replies.map(pageIn);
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
});

function pageIn({ ok, status, bytes }: HttpReply): Page {
  if (ok) return replyOf("CloudWatch", reply, bytes);
  const body = bytes.toString();
  const { __type: type = "", message, Message } = errorReply.safeParse(parseJson(body)).data ?? {};
  const code = type.slice(type.lastIndexOf("#") + 1);
  // AWS throttles with a 400.
  if (code.startsWith("Throttling")) throw new RateLimitedError("rate limited");
  throw new Error(`CloudWatch answered ${status} ${code}: ${message || Message || body}`);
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
