import { z } from "zod";
import { type Account, readAccount } from "../provider-kit/accounts.ts";
import { documentWith } from "../provider-kit/empty-results.ts";
import { JSON_CONTENT } from "../provider-kit/http.ts";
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

const fields = z.object({
  query: z.string().min(1),
  profile: z.string().optional(),
  timeout: z.int().min(0, "must not be negative").optional(),
});

export const newRelic: Provider<Partial<z.input<typeof fields>>> = {
  key: "newRelic",
  measure,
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
  if (region !== "us" && region !== "eu") throw new Error("the Secret's region is neither us nor eu");
  return address("base-url-nerdgraph", `https://api${region === "eu" ? ".eu" : ""}.newrelic.com/graphql`);
}
