import { expect, test } from "@jest/globals";
import { explainRoute } from "./why.ts";

const metadata = { namespace: "shop", name: "web", uid: "1", generation: 2 };
const plugins = { "argoproj-labs/gatewayAPI": { httpRoute: "web" } };
const rollout = {
  metadata,
  spec: { strategy: { canary: { trafficRouting: { plugins } } } },
  status: {
    canary: {
      weights: {
        stable: { serviceName: "stable", weight: 50 },
        canary: { serviceName: "canary", weight: 50 },
      },
    },
  },
};

test.each([
  ["True", 1, "has not been accepted by its gateway since it last changed"],
  ["False", 2, "is refused by Gateway edge: Accepted is false (no listener matches)"],
])("an HTTPRoute whose gateway says %s of generation %i", async (status, observedGeneration, message) => {
  const conditions = [{ type: "Accepted", status, observedGeneration, message: "no listener matches" }];
  const backendRefs = ["stable", "canary"].map((name) => ({ name, port: 80, weight: 50 }));
  const route = {
    kind: "HTTPRoute",
    metadata,
    spec: { parentRefs: [{ name: "edge" }], rules: [{ backendRefs }] },
    status: { parents: [{ parentRef: { name: "edge" }, conditions }] },
  };
  expect(await explainRoute(rollout, { get: async () => route })).toMatchObject({
    state: "Waiting",
    message: "has a canary weight of 50 that is not verified",
    part: { subject: { kind: "HTTPRoute", name: "web" }, message },
  });
});
