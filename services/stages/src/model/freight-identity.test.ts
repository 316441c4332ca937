import { expect, test } from "@jest/globals";
import { canonicalForm } from "./freight-identity.ts";

const contents = (subscriptionName) => ({
  commits: [{ repoURL: "https://example.com/web.git", tag: "v1", id: "c1", subscriptionName }],
  images: [{ repoURL: "web", tag: "1", digest: "d1", subscriptionName }],
  charts: [{ repoURL: "oci://example.com/chart", version: "2", subscriptionName }],
});

test.each([
  [undefined, "example.com/chart:2|https://example.com/web:v1:c1|web:1@d1"],
  ["", "example.com/chart:2|https://example.com/web:v1:c1|web:1@d1"],
  ["app", "example.com/chart:2:app|https://example.com/web:v1:c1:app|web:1@d1:app"],
])("with the subscription name %j, %s is hashed", (name, parts) => {
  expect(canonicalForm({ kind: "Warehouse", name: "web" }, contents(name))).toBe(`Warehouse/web:${parts}`);
});
