import { expect, test } from "@jest/globals";
import { settle, splitAt, stored, written } from "../testing/stored.ts";
import { cleanupOf } from "./cleanup.ts";
import { gatewayApi } from "./index.ts";
import { HTTPRoute } from "./kinds.ts";
import { GATEWAY_API_PLUGIN } from "./settings.ts";

const cleanup = cleanupOf(HTTPRoute);
const ref = (name, weight) => ({ name, namespace: "shop", port: 80, weight });
const inGit = stored(
  "HTTPRoute",
  "web",
  { rules: [{ backendRefs: [ref("stable", 100), ref("canary", 0), ref("legacy", 5)] }] },
  { namespace: "edge", labels: { team: "shop" } },
);
const routing = (settings) => ({ plugins: { [GATEWAY_API_PLUGIN]: { namespace: "edge", ...settings } } });

test("a route of another namespace is given back as its owner wrote it", async () => {
  const trial = stored("Service", "trial", { ports: [{ port: 80 }] });
  const split = splitAt(30, routing({ httpRoute: "web" }), {
    additional: [{ serviceName: "trial", weight: 10 }],
  });
  const [during] = await settle(gatewayApi, split, [inGit, trial]);
  expect(cleanup.managersOf(during)).toEqual(["shop/web"]);
  const { spec, metadata } = written(cleanup.release(during, { namespace: "shop", name: "web" }));
  expect([spec, metadata.labels, metadata.annotations]).toEqual([inGit.spec, { team: "shop" }, {}]);
});

test.each([
  ["its name", routing({ httpRoute: "web" }), true],
  ["its labels", routing({ httpRouteSelector: { matchLabels: { team: "shop" } } }), true],
  ["settings with a mistake", routing({ httpRout: "web" }), true],
  ["other labels", routing({ httpRouteSelector: { matchLabels: { team: "bank" } } }), false],
  ["another kind", routing({ grpcRoute: "web" }), false],
  ["another namespace", routing({ namespace: "shop", httpRoute: "web" }), false],
  ["another router", { smi: {} }, false],
])("a Rollout that has %s", (_name, trafficRouting, isUsed) => {
  const rollout = stored("Rollout", "web", { strategy: { canary: { trafficRouting } } });
  expect(cleanup.isUsedBy(rollout, inGit)).toBe(isUsed);
});
