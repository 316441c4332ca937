import type { Offload } from "@slipway/workers/task";
import { z } from "zod";
import { checkedAddress } from "../provider-kit/address.ts";
import { regionOf, signed } from "../provider-kit/aws.ts";
import { lintSettings } from "../provider-kit/lint.ts";
import { duration, settingsOf } from "../provider-kit/parse.ts";
import type { MeasureRequest, Provider, ProviderContext } from "../provider-kit/provider.ts";
import type { HttpReply, MeasureResponse } from "../provider-kit/reply.ts";
import { cloudWatchReply, readNextToken } from "../replies/cloud-watch.ts";

const TIMEOUT_SECONDS = 30;
const MAX_PAGES = 20;
const MAX_TOTAL_MIB = 16;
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

export const cloudWatch: Provider = {
  key: "cloudWatch",
  measure,
  lint: (config, at) => lintSettings(fields, config, at),
  emptyResults: () => [
    { shape: "cloudwatch", value: Array.from({ length: LINTED_QUERIES }, () => NO_POINTS) },
  ],
};

async function measure(
  config: unknown,
  { now, exchange, evaluate, offload }: MeasureRequest,
  context: ProviderContext,
): Promise<MeasureResponse> {
  const { interval, metricDataQueries } = settingsOf("cloudWatch", fields, config);
  const input = {
    StartTime: Math.floor((now - interval) / 1000),
    EndTime: Math.floor(now / 1000),
    MetricDataQueries: capitalised(metricDataQueries),
  };
  const request = { method: "POST", url: endpointIn(context.env), headers: HEADERS };
  const pages = await exchange({ timeoutSeconds: TIMEOUT_SECONDS }, (send) => {
    const ask = signed(send, { service: "monitoring" }, context);
    return allPages(
      (NextToken) => ask({ ...request, body: JSON.stringify({ ...input, NextToken }) }),
      offload,
    );
  });
  return evaluate(cloudWatchReply, pages);
}

async function allPages(
  read: (token: string | undefined) => Promise<HttpReply>,
  offload: Offload,
): Promise<HttpReply[]> {
  const pages: HttpReply[] = [];
  let token: string | undefined;
  while (pages.length < MAX_PAGES) {
    const page = await read(token);
    pages.push(page);
    if (pages.reduce((sum, { bytes }) => sum + bytes.length, 0) > MAX_TOTAL_MIB * 2 ** 20)
      throw new Error(`the pages of the reply are larger than ${MAX_TOTAL_MIB} MiB together`);
    token = await offload(readNextToken, page);
    if (!token) return pages;
  }
  throw new Error(`the reply is partial: CloudWatch has more than ${MAX_PAGES} pages of it`);
}

function endpointIn(env: ProviderContext["env"]): string {
  const region = regionOf(undefined, env);
  const own = `https://monitoring.${region}.amazonaws.com${region.startsWith("cn-") ? ".cn" : ""}/`;
  return checkedAddress(
    "AWS_ENDPOINT_URL",
    env["AWS_ENDPOINT_URL_CLOUDWATCH"] || env["AWS_ENDPOINT_URL"] || own,
  );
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
