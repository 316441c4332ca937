import { z } from "zod";
import { readAccount } from "../provider-kit/accounts.ts";
import { joinUrl, JSON_CONTENT } from "../provider-kit/http.ts";
import { lintSettings } from "../provider-kit/lint.ts";
import { settingsOf } from "../provider-kit/parse.ts";
import type { MeasureRequest, Provider, ProviderContext } from "../provider-kit/provider.ts";
import type { MeasureResponse } from "../provider-kit/reply.ts";
import { influxdbReply } from "../replies/influxdb.ts";

const DEFAULT_SECRET = "influxdb";
const TIMEOUT_SECONDS = 30;

const fields = z.object({ query: z.string().min(1), profile: z.string().optional() });

export const influxdb: Provider<{ profile?: string }> = {
  key: "influxdb",
  measure,
  lint: (config, at) => lintSettings(fields, config, at),
  accountSecret: ({ profile }) => ({ name: profile || DEFAULT_SECRET }),
  emptyResults: () => [{ shape: "influx", value: [] }],
};

async function measure(
  config: unknown,
  { exchange, evaluate }: MeasureRequest,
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
  return evaluate(
    influxdbReply,
    await exchange({ timeoutSeconds: TIMEOUT_SECONDS }, (send) => send(request)),
  );
}
