import { expect, test } from "@jest/globals";
import { target } from "./testing/objects.ts";
import { explainTarget } from "./why.ts";

const ports = { home: { isFresh: () => true }, scope: { decisionFor: () => ({ handled: true }) } };

test.each([
  ["Operational", "False", "Stuck", "cannot be steered in cluster mars: the cause"],
  ["Ready", "False", "Moving", "does not have its share in cluster mars: the cause"],
  ["Ready", "True", "Settled", "has its share in every cluster"],
])("a cluster whose %s condition is %s", (type, status, state, message) => {
  const clusters = [{ name: "mars", conditions: [{ type, status, message: "the cause" }] }];
  const stored = { ...target("web-1", "web-1", ["mars", 1]), status: { observedGeneration: 1, clusters } };
  expect(explainTarget(stored, ports, "slipway")).toMatchObject({ state, message });
});
