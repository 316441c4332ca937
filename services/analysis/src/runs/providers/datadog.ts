import { messageOf } from "@slipway/async";
import type { HttpRequest } from "@slipway/http";
import { namespaceOf, type StringMap } from "@slipway/resources";
import { z } from "zod";
import { type Account, readAccount, secretAddress } from "../provider-kit/accounts.ts";
import { joinUrl, JSON_CONTENT } from "../provider-kit/http.ts";
import { lintSettings } from "../provider-kit/lint.ts";
import { duration, settingsOf } from "../provider-kit/parse.ts";
import type { MeasureRequest, Provider, ProviderContext } from "../provider-kit/provider.ts";
import type { MeasureResponse } from "../provider-kit/reply.ts";
import { datadogReply } from "../replies/datadog.ts";

type Settings = z.infer<typeof fields>;

const DEFAULT_ADDRESS = "https://api.datadoghq.com";
const DEFAULT_SECRET = "datadog";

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

export const datadog: Provider<Pick<z.input<typeof fields>, "secretRef">> = {
  key: "datadog",
  measure,
  lint: (config, at) => lintSettings(fields, config, at),
  accountSecret: ({ secretRef }) => ({
    name: secretRef?.name || DEFAULT_SECRET,
    namespaced: secretRef?.namespaced,
  }),
  emptyResults: () => [{ shape: "float", value: null }],
};

async function measure(
  config: unknown,
  { now, exchange, evaluate }: MeasureRequest,
  context: ProviderContext,
): Promise<MeasureResponse> {
  const settings = settingsOf("datadog", fields, config);
  const error = settingsError(settings);
  if (error) throw new Error(`invalid datadog settings: ${error}`);
  const { address, headers } = await accountFor(settings, context);
  const isV2 = settings.apiVersion === "v2";
  const request = (isV2 ? scalarRequest : timeseriesRequest)(settings, now);

  const reply = await exchange({ timeoutSeconds: settings.requestTimeout / 1000 }, (send) =>
    send({ ...request, url: joinUrl(address, request.url), headers: { ...JSON_CONTENT, ...headers } }),
  );
  return evaluate(datadogReply, { ...reply, isV2 });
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
      address: secretAddress("DD_ADDRESS", DD_ADDRESS, context),
      headers: keys(context.markSecret(DD_API_KEY.trim()), context.markSecret(DD_APP_KEY.trim())),
    };

  let account: Account;
  let headers: StringMap;
  try {
    account = await readAccount(
      name || DEFAULT_SECRET,
      context,
      namespaced ? namespaceOf(context.run) : undefined,
    );
    headers = keys(account.credential("api-key"), account.credential("app-key"));
  } catch (cause) {
    throw new Error(`failed to find the credentials for datadog metrics provider: ${messageOf(cause)}`, {
      cause,
    });
  }
  return { address: account.address("address", DEFAULT_ADDRESS), headers };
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
