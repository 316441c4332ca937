import { expect, test } from "@jest/globals";
import { ConfigMap, Secret } from "@slipway/resources";
import { observe } from "./observe.ts";
import { plan } from "./plan.ts";

test("Secrets are replicated, and the pass is retried, if ConfigMaps cannot be listed", async () => {
  const error = new Error("forbidden");
  const reader = { list: async () => [{ metadata: { name: "shared" } }] };
  const client = { list: async (kind) => (kind === ConfigMap ? Promise.reject(error) : []) };
  const context = { client, scope: { handlesUnlabelled: true }, settings: { sharedNamespace: "shared" } };
  expect(plan(await observe({ reader }, new Map(), context), 0)).toMatchObject({
    effects: [{ observed: { kind: Secret } }],
    error,
  });
});
