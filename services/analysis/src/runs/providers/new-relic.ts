import type { End, NewRelicRow } from "@slipway/expr";
import { RateLimitedError } from "@slipway/http";
import { z } from "zod";
import { type Account, readAccount } from "../provider-kit/accounts.ts";
import { documentWith } from "../provider-kit/empty-results.ts";
import { formatJson } from "../provider-kit/format.ts";
import { exchange, JSON_CONTENT } from "../provider-kit/http.ts";
import { replyOf, settingsOf } from "../provider-kit/parse.ts";
import type { MeasureRequest, MeasureResponse, Provider, ProviderContext } from "../provider-kit/provider.ts";
import { type Candidate, outcomeForSeries } from "../provider-kit/several-series.ts";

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

const nrql = z.object({ results: z.array(z.record(z.string(), z.unknown())).nullish() });
const graphqlError = z.object({
  message: z.string(),
  extensions: z.object({ errorClass: z.string().optional() }).nullish(),
});
const reply = z.object({
  errors: z.array(graphqlError).nullish(),
  data: z
    .object({ actor: z.object({ account: z.object({ nrql: nrql.nullish() }).nullish() }).nullish() })
    .nullish(),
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
  { conditions, now, signal }: MeasureRequest,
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

  const rows = await exchange({ timeoutSeconds: timeout + TRANSIT_SECONDS, signal }, async (send) => {
    const { ok, status, body } = await send(request);
    if (!ok) throw new Error(`received non 2xx response code: ${status} ${body}`);
    const { errors, data } = replyOf("New Relic", reply, body);
    if (errors?.some(({ extensions }) => extensions?.errorClass === "TOO_MANY_REQUESTS"))
      throw new RateLimitedError("rate limited");
    if (errors?.length) throw new Error(errors.map(({ message }) => message).join(", "));
    const results = data?.actor?.account?.nrql?.results;
    if (!results) throw new Error("the reply is partial: it has neither results nor errors");
    return results.filter((row) => Object.keys(row).length > 0);
  });
  const value = rows.length > 1 ? rows : (rows[0] ?? []);
  return {
    ...outcomeForSeries(conditions, { shape: "newrelic", value }, (end) => facetsOf(rows, end), now),
    value: formatJson(value),
  };
}

/** A FACET clause makes a series of each facet. Without one, several rows are the points of one series. */
function facetsOf(rows: readonly NewRelicRow[], end: End): Candidate[] {
  const ends = new Map<string, NewRelicRow>();
  for (const row of end === 0 ? rows.toReversed() : rows) ends.set(JSON.stringify(row["facet"] ?? null), row);
  return [...ends].map(([facet, row]) => ({
    element: row,
    label: `the facet ${facet}`,
    figures: figuresIn(row),
  }));
}

/** Functions such as `percentile` nest their numbers. A null keeps its place, so that rows stay comparable. */
function figuresIn(value: unknown): number[] {
  if (typeof value === "number" || value === null) return [value ?? NaN];
  return typeof value === "object" ? Object.values(value).flatMap(figuresIn) : [];
}

function endpointOf({ optional, address }: Account): string {
  const region = optional("region")?.toLowerCase() ?? "us";
  if (region !== "us" && region !== "eu") throw new Error("the Secret's region is neither us nor eu");
  return address("base-url-nerdgraph", `https://api${region === "eu" ? ".eu" : ""}.newrelic.com/graphql`);
}
