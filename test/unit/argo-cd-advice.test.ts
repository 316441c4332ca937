// The Application settings in the docs pass `lint`. `test/peers` runs the same settings under the real Argo CD.
import { expect, test } from "@jest/globals";
import { check } from "../../packages/cli/src/lint/check.ts";
import { validate } from "../../services/analysis/src/lint/index.ts";
import { adviceIn, rolloutInGit } from "../support/gitops.ts";

async function warningsFor(spec: object, trafficRouting?: object) {
  const canary = { stableService: "web-stable", canaryService: "web-canary", trafficRouting };
  const objects = [
    rolloutInGit("v1", { canary }),
    {
      apiVersion: "v1",
      kind: "Service",
      metadata: { name: "web-stable" },
      spec: { selector: { app: "web" } },
    },
    {
      apiVersion: "argoproj.io/v1alpha1",
      kind: "Application",
      metadata: { namespace: "argocd", name: "web" },
      spec,
    },
  ];
  const entries = objects.map((object) => ({
    object: { ...object, metadata: { namespace: "shop", ...object.metadata } },
  }));
  return (await check(entries, { others: [], isComplete: () => false }, [validate]))
    .flat()
    .filter(({ severity }) => severity !== "note")
    .map(({ message }) => message);
}

test("the Services' setting ends the warning about a server-side apply", async () => {
  expect(await warningsFor({ syncPolicy: { syncOptions: ["ServerSideApply=true"] } })).toHaveLength(1);
  expect(await warningsFor(adviceIn("guides/argo-cd"))).toEqual([]);
});

test.each([
  ["istio", "VirtualService"],
  ["istio", "DestinationRule"],
  ["gateway-api", "HTTPRoute"],
])("the advice for %s ignores what an Experiment adds to a %s", (page, kind) => {
  const { jqPathExpressions } = adviceIn(`reference/routers/${page}`).ignoreDifferences.find(
    (rule) => rule.kind === kind,
  );
  const patterns = jqPathExpressions.flatMap((expression) => /test\("(.*)"\)/.exec(expression)?.[1] ?? []);
  const matching = (name: string) => patterns.filter((pattern) => new RegExp(pattern).test(name));
  expect([matching("web-6d5f7c9b48-2-0-baseline").length, matching("web-canary").length]).toEqual([1, 0]);
});

test.each([
  ["istio", { istio: { virtualService: { name: "web" } } }],
  ["gateway-api", { plugins: { "argoproj-labs/gatewayAPI": { httpRoute: "web" } } }],
  ["traefik", { traefik: { weightedTraefikServiceName: "web" } }],
])("the advice for %s lets git change the route, unlike RespectIgnoreDifferences", async (page, routing) => {
  const advice = adviceIn(`reference/routers/${page}`);
  expect(await warningsFor(advice, routing)).toEqual([]);
  const syncPolicy = { syncOptions: ["RespectIgnoreDifferences=true"] };
  expect(await warningsFor({ ...advice, syncPolicy }, routing)).toEqual([
    expect.stringContaining("never applies"),
  ]);
});
