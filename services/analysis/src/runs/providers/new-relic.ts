import { z } from "zod";
import { type Account, readAccount } from "../provider-kit/accounts.ts";
import { documentWith } from "../provider-kit/empty-results.ts";
import { JSON_CONTENT } from "../provider-kit/http.ts";
import { lintSettings } from "../provider-kit/lint.ts";
import { settingsOf } from "../provider-kit/parse.ts";
import type { MeasureRequest, Provider, ProviderContext } from "../provider-kit/provider.ts";
import type { MeasureResponse } from "../provider-kit/reply.ts";
import { newRelicReply } from "../replies/new-relic.ts";

const DEFAULT_SECRET = "newrelic";
/** Added to the query's own timeout, so that New Relic's error arrives before ours. */
const TRANSIT_SECONDS = 25;
const OPERATION =
  "query ($accountId: Int!, $query: Nrql!, $timeout: Seconds) " +
  "{ actor { account(id: $accountId) { nrql(query: $query, timeout: $timeout) { results } } } }";

/** NerdGraph's address in each region that New Relic's Go client knows. */
const ENDPOINTS = new Map([
  ["us", "https://api.newrelic.com/graphql"],
  ["eu", "https://api.eu.newrelic.com/graphql"],
  ["jp", "https://api.jp.newrelic.com/graphql"],
  ["gov", "https://gov-api.newrelic.com/graphql"],
  ["fedramp", "https://gov-api.newrelic.com/graphql"],
  ["staging", "https://staging-api.newrelic.com/graphql"],
  ["local", "http://localhost:3000/graphql"],
]);

const fields = z.object({
  query: z.string().min(1),
  profile: z.string().optional(),
  timeout: z.int().min(0, "must not be negative").optional(),
});

export const newRelic: Provider<Partial<z.input<typeof fields>>> = {
  key: "newRelic",
  measure,
  lint: (config, at) => lintSettings(fields, config, at),
  metadata: ({ query }) => (query ? { ResolvedNewRelicQuery: query } : undefined),
  accountSecret: ({ profile }) => ({ name: profile || DEFAULT_SECRET }),
  emptyResults: (read) => [[], documentWith(null, read)].map((value) => ({ shape: "newrelic", value })),
};

async function measure(
  config: unknown,
  { exchange, evaluate }: MeasureRequest,
  context: ProviderContext,
): Promise<MeasureResponse> {
  const { query, profile, timeout: given } = settingsOf("newRelic", fields, config);
  const timeout = given || 5;
  const account = await readAccount(profile || DEFAULT_SECRET, context);
  const accountId = Number(account.required("account-id"));
  if (!Number.isInteger(accountId)) throw new Error("the Secret's account-id is not a number");
  const request = {
    method: "POST",
    url: endpointOf(account),
    headers: { ...JSON_CONTENT, "api-key": account.credential("personal-api-key") },
    body: JSON.stringify({ query: OPERATION, variables: { accountId, query, timeout } }),
  };

  // The reply is read inside the exchange, because only its body tells of a rate limit.
  return exchange({ timeoutSeconds: timeout + TRANSIT_SECONDS }, async (send) =>
    evaluate(newRelicReply, await send(request)),
  );
}

function endpointOf({ optional, address }: Account): string {
  const region = optional("region")?.toLowerCase() ?? "us";
  const endpoint = ENDPOINTS.get(region);
  if (endpoint === undefined)
    throw new Error(`the Secret's region must be one of ${[...ENDPOINTS.keys()].join(", ")}`);
  return address("base-url-nerdgraph", endpoint);
}
