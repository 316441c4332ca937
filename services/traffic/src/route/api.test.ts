import { describe, expect, test } from "@jest/globals";
import { POD_HASH_LABEL, TRAFFIC_LABEL } from "@slipway/resources";
import { POD_LABELS_PLUGIN } from "@slipway/routers";
import { fleet } from "../../../../packages/routers/src/pods/testing/fleet.ts";
import { readerOf, splitAt, stored, written } from "../../../../packages/routers/src/testing/stored.ts";
import { routeApi } from "./api.ts";

const rollout = { namespace: "shop", name: "web", uid: "uid", resourceVersion: "7" };
const routingJson = JSON.stringify({ plugins: { [POD_LABELS_PLUGIN]: { service: "web" } } });
const split = { ...splitAt(0, undefined), routingJson, managedRoutesJson: [] };

const serviceWith = (selector) => stored("Service", "web", { selector });
const stablePods = (states) => fleet({ v1: states }).pods.map((pod) => ({ kind: "Pod", ...pod }));

function route({ cached, live }, more = {}) {
  const cluster = {
    ...readerOf(cached),
    live: readerOf(live),
    refresh: async () => ({ metadata: rollout, spec: { strategy: {} } }),
    patch: async (_kind, object, patch) => Object.assign(object, written({ object, patch })),
  };
  return routeApi({ cluster, client: readerOf(live), events: { record() {} } }).route(
    { rollout, services: [], split, leave: [], earlierVersions: [], ...more },
    { caller: { service: "analysis" } },
  );
}

test("the stable pods are labelled before people are told so, though the cache has none of them yet", async () => {
  const [service, pods] = [serviceWith({ app: "web" }), stablePods("UU")];
  await expect(route({ cached: [service], live: [service, ...pods] })).rejects.toThrow(
    "have that label by now",
  );
  expect(pods.map(({ metadata }) => metadata.labels[TRAFFIC_LABEL])).toEqual(["enabled", "enabled"]);
});

test("a Service is called missing only if the API server lacks it too", async () => {
  const live = [serviceWith({ [TRAFFIC_LABEL]: "enabled" }), ...stablePods("EE")];
  await expect(route({ cached: [], live })).resolves.toMatchObject({ verified: false });
  await expect(route({ cached: [], live: [] })).rejects.toThrow('Service "web" not found');
});

test("an overwritten object is repaired and reported, unless the caller asks to leave it", async () => {
  const objects = [serviceWith({ [TRAFFIC_LABEL]: "enabled" }), ...stablePods("EU")];
  const { metadata } = objects[2];
  const overwrite = { kind: "Pod", namespace: "shop", name: metadata.name, manager: "" };
  metadata.namespace = "shop";
  const repeat = (leave) => route({ cached: objects, live: objects }, { isRepeat: true, leave });

  expect(await repeat([overwrite])).toMatchObject({ isIncomplete: true, overwrites: [] });
  expect(objects[2].metadata.labels[TRAFFIC_LABEL]).toBeUndefined();
  expect(await repeat([])).toMatchObject({ isIncomplete: false, overwrites: [overwrite] });
  expect(objects[2].metadata.labels[TRAFFIC_LABEL]).toBe("enabled");
});

describe("a call for a Rollout that the API server has at another version", () => {
  const wanted = [{ name: "web", podTemplateHash: "v2" }];

  function late() {
    const service = serviceWith({ [POD_HASH_LABEL]: "v1" });
    const web = stored("Rollout", "web", { strategy: { canary: { stableService: "web" } } });
    Object.assign(service.metadata, { uid: "service", resourceVersion: "5" });
    Object.assign(web.metadata, { uid: rollout.uid, resourceVersion: "4" });
    const objects = { cached: [service, web], live: [service, web] };
    const call = (more) =>
      route(objects, { rollout: { ...rollout, resourceVersion: "6" }, split: undefined, ...more });
    return { service, web, call };
  }

  test("changes an object that is as it was before the caller's own write of that version", async () => {
    const { service, call } = late();
    const { versions } = await call({ services: wanted, leave: [{ kind: "Service", ...service.metadata }] });
    await call({ services: wanted, earlierVersions: versions });
    expect(service.spec.selector[POD_HASH_LABEL]).toBe("v2");
  });

  test.each([
    ["the caller vouches for nothing", [], () => {}],
    ["the object has changed since", ["service/4"], () => {}],
    ["the Rollout has been replaced", ["service/5"], (web) => (web.metadata.uid = "another")],
    ["the cache has a later Rollout", ["service/5"], (web) => (web.metadata.resourceVersion = "7")],
    ["the Rollout does not name the Service", ["service/5"], (web) => (web.spec.strategy = {})],
  ])("is refused if %s", async (_name, earlierVersions, change) => {
    const { service, web, call } = late();
    change(web);
    await expect(call({ services: wanted, earlierVersions })).rejects.toThrow("has changed since");
    expect(service.spec.selector[POD_HASH_LABEL]).toBe("v1");
  });
});
