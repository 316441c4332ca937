import { expect, test } from "@jest/globals";
import { newRelic } from "./new-relic.ts";

/** Nothing is sent: the exchange only notes where the request would go. */
function urlFor(region: string) {
  const data = { region: btoa(region), "account-id": btoa("1"), "personal-api-key": btoa("key") };
  const context = { cluster: { live: { get: async () => ({ data }) } }, markSecret: (secret) => secret };
  const request = {
    exchange: (_options, attempt) => attempt(({ url }) => url),
    evaluate: (_evaluator, url) => url,
  };
  return newRelic.measure({ query: "q" }, request, context);
}

test.each([
  ["", "api"],
  ["EU", "api.eu"],
  ["jp", "api.jp"],
  ["GOV", "gov-api"],
  ["FedRAMP", "gov-api"],
  ["Staging", "staging-api"],
])("the region %j is at %s", async (region, host) => {
  expect(await urlFor(region)).toBe(`https://${host}.newrelic.com/graphql`);
});

test("an unknown region is not taken for the default", async () => {
  await expect(urlFor("mars")).rejects.toThrow("must be one of us, eu, jp");
});
