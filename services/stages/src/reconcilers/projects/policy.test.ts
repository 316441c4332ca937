import { expect, test } from "@jest/globals";
import type { Project, ProjectConfig, PromotionPolicy, Stage } from "@slipway/resources";
import { plan, validateProjectConfig } from "../project-configs/plan.ts";
import { policyFor, validatePolicies } from "./policy.ts";

const stage = { metadata: { name: "test-eu", labels: { tier: "test" } } } as unknown as Stage;
const holding = (...promotionPolicies: PromotionPolicy[]) =>
  ({
    metadata: { name: "shop", namespace: "shop" },
    spec: { promotionPolicies },
  }) as unknown as ProjectConfig & Project;
const on = (stageSelector): PromotionPolicy => ({ stageSelector, autoPromotionEnabled: true });
const requiring = (operator: string, ...values: string[]) =>
  on({ matchExpressions: [{ key: "tier", operator, values }] });

test.each<[string, PromotionPolicy[], boolean]>([
  ["no policy", [], false],
  ["the older stage field", [{ stage: "test-eu", autoPromotionEnabled: true }], true],
  ["a pattern in the older field", [{ stage: "glob:*", autoPromotionEnabled: true }], false],
  ["a part of the name", [on({ name: "test" })], false],
  ["a glob", [on({ name: "glob:test-*" })], true],
  ["an unanchored regex", [on({ name: "regex:eu" })], true],
  ["labels", [on({ matchLabels: { tier: "test" } })], true],
  ["an expression", [requiring("NotIn", "prod")], true],
  ["an empty selector", [on({})], true],
  ["the name but not the labels", [on({ name: "test-eu", matchLabels: { tier: "prod" } })], false],
  ["an earlier match that is off", [{ stage: "test-eu" }, on({})], false],
  ["an earlier policy for another Stage", [{ stage: "prod" }, on({})], true],
  ["an earlier broken pattern", [{ stageSelector: { name: "regex:(" } }, on({})], false],
  ["an earlier misspelt operator", [requiring("in", "test"), on({})], false],
  ["a later broken pattern", [on({}), on({ name: "regex:(" })], true],
])("auto-promotion with %s", (_name, policies, enabled) => {
  expect(policyFor(stage.metadata, policies)?.autoPromotionEnabled ?? false).toBe(enabled);
});

test("a pattern that is too long is refused", () => {
  expect(validatePolicies([on({ name: `glob:${"a".repeat(1001)}` })])).toEqual([
    expect.stringContaining("longer than 1000"),
  ]);
});

test.each<[PromotionPolicy[], string]>([
  [[{}], "[0]: give exactly one of"],
  [[{ stage: "a", stageSelector: {} }], "[0]: give exactly one of"],
  [[on({}), on({ name: "glob:[" })], '[1]: "[" is not a valid glob'],
  [[requiring("In")], "Exists or DoesNotExist without values"],
  [[requiring("Exists", "a")], "In or NotIn with values"],
  [[{ stage: "a" }, on({ name: "a" })], '[1]: an earlier policy names "a" too'],
])("%j is an error", (policies, error) => {
  expect(validatePolicies(policies)).toEqual([expect.stringContaining(error)]);
});

test("one pattern may be used twice with different labels", () => {
  const policies = ["a", "b"].map((tier) => on({ name: "glob:*", matchLabels: { tier } }));
  expect(validatePolicies(policies)).toEqual([]);
});

test("a ProjectConfig must have its namespace's name", () => {
  const config = holding();
  expect(validateProjectConfig(config)).toEqual([]);
  expect(validateProjectConfig({ ...config, metadata: { ...config.metadata, name: "other" } })).toEqual([
    'it has no effect unless it is named "shop"',
  ]);
});

test("a config names the fields that nothing acts on", () => {
  const config = { metadata: { name: "cluster" }, spec: { stageLinks: [{ title: "a", url: "b" }] } };
  expect(plan({ config }, 0).effects[0].status.conditions[0]).toMatchObject({
    status: "True",
    message: "In effect, except for stageLinks",
  });
});

test("autoRollback takes only the phases that can trigger it", () => {
  expect(validatePolicies([{ stage: "a", autoRollback: { onVerification: ["Errored"] } }])).toEqual([
    "spec.promotionPolicies[0]: autoRollback.onVerification takes only Failed and Error",
  ]);
});
