// What users change around a Rollout in mid-update, behind every router.
import { describe, expect, test } from "@jest/globals";
import { POD_HASH_LABEL } from "@slipway/resources";
import { blueGreen, canary, services } from "../../services/analysis/src/rollouts/testing/manifests.ts";
import { ROUTED_MODELS } from "../support/routed-model.ts";
import { readyPods, RoutedWorld } from "../support/routed-world.ts";

const steps = [{ setWeight: 30 }, { pause: {} }];
const viaService = (name) => ({
  objects: {},
  shares: (world) => [[name, 100, world.get("Service", name).spec.selector]],
});

const STRATEGIES = [
  ...Object.entries(ROUTED_MODELS).map(([name, model]) => [name, model, canary({ ...model.canary, steps })]),
  ["a canary without a router", viaService("stable"), canary({ ...services, steps })],
  ["blue-green", viaService("active"), blueGreen({ autoPromotionEnabled: false })],
];

/** The versions that answer requests, and "nobody" if some requests reach no pod. */
function answering(world, { shares }) {
  const versionOf = ({ metadata }) =>
    ["v1", "v2"].find((version) => world.hash(version) === metadata.labels[POD_HASH_LABEL]);
  const used = shares(world).filter(([, weight]) => weight > 0);
  const pods = used.map(([, , selector]) => readyPods(world, selector));
  return [...new Set(pods.flatMap((each) => (each.length > 0 ? each.map(versionOf) : "nobody")))].toSorted(
    (a, b) => `${a}`.localeCompare(`${b}`),
  );
}

function select(world, selector) {
  for (const { metadata } of world.all("Service"))
    world.patch("Service", metadata.name, { spec: { selector } });
  return world.syncEndpoints();
}

const withLabels = (world, labels) => world.edit({ template: { metadata: { labels } } });

describe.each(STRATEGIES)("%s", (_name, model, spec) => {
  const healthy = () => RoutedWorld.behind(model, spec);

  test("keeps serving when the pod template and the selectors gain a label together", async () => {
    const world = await healthy();
    await select(withLabels(world.release("v2"), { tier: "front" }), { tier: "front" }).rest();
    expect(world.status.phase).toBe("Paused");
    expect(answering(world, model)).toEqual(expect.arrayContaining(["v1"]));
    expect(answering(world, model)).not.toContain("nobody");

    for (const { metadata } of world.podsOf(world.set("v1"))) world.remove("Pod", metadata.name);
    await world.editStatus({ abort: true }).rest();
    expect(answering(world, model)).toEqual(["v1"]);
  });

  test("is Degraded when a selected label changes its value, and can be promoted in full", async () => {
    const world = await healthy();
    await select(withLabels(world, { tier: "a" }), { tier: "a" })
      .editStatus({ promoteFull: true })
      .rest();
    await world.editStatus({ promoteFull: true }).wait(60).rest();
    await select(withLabels(world.release("v2"), { tier: "b" }), { tier: "b" }).rest();
    expect(world.status).toMatchObject({
      phase: "Degraded",
      message: expect.stringMatching(/Service "\w+" selects no pod of revision 2, which lacks tier=b/),
    });

    await world.editStatus({ promoteFull: true }).rest();
    expect([world.status.phase, answering(world, model)]).toEqual(["Healthy", ["v2"]]);
  });

  test("sends no request to a revision that has lost a selected label", async () => {
    const template = { ...spec.template, metadata: { labels: { app: "web", tier: "front" } } };
    const world = select(await RoutedWorld.behind(model, { ...spec, template }), { tier: "front" });
    await withLabels(world.release("v2"), { tier: null }).rest();
    await world.editStatus({ promoteFull: true }).rest();
    expect(world.status).toMatchObject({
      phase: "Degraded",
      message: expect.stringContaining("selects no pod of revision 2, which lacks tier=front"),
    });
    expect(answering(world, model)).toEqual(["v1"]);
  });
});

test("a label that an admission webhook adds counts", async () => {
  const world = await RoutedWorld.behind(viaService("stable"), canary({ ...services, steps }));
  for (const { metadata } of world.all("Pod"))
    world.patch("Pod", metadata.name, { metadata: { labels: { mesh: "on" } } });
  await select(world, { mesh: "on" }).rest();
  expect(world.status.phase).toBe("Healthy");
});

test("a label that Istio gives each endpoint need not be on the pods", async () => {
  const model = ROUTED_MODELS["Istio subsets"];
  const world = await RoutedWorld.behind(model, canary({ ...model.canary, steps }));
  const subsets = (labels) => ({ spec: { subsets: ["stable", "canary"].map((name) => ({ name, labels })) } });
  const place = { "topology.istio.io/cluster": "east", "topology.kubernetes.io/zone": "a" };
  await world.patch("DestinationRule", "web", subsets(place)).release("v2").rest();
  expect(world.status.phase).toBe("Paused");

  await world.patch("DestinationRule", "web", subsets({ ...place, tier: "front" })).rest();
  expect(world.status.message).toMatch(/subset "stable" .* which lacks tier=front\./);
});

describe.each(Object.entries(ROUTED_MODELS).filter(([, { canaryShare }]) => canaryShare))(
  "%s",
  (_name, model) => {
    const match = [{ headerName: "x-qa", headerValue: { exact: "yes" } }];
    const header = model.hasHeaderRoutes
      ? [{ setCanaryScale: { replicas: 1 } }, { setHeaderRoute: { name: "qa", match } }]
      : [];
    const trafficRouting = {
      ...model.canary.trafficRouting,
      ...(model.hasHeaderRoutes && { managedRoutes: [{ name: "qa" }] }),
    };
    const spec = canary({ ...model.canary, trafficRouting, steps: [...header, ...steps] });
    const canaryShares = (world) =>
      model.shares(world).filter(([name, weight]) => name.endsWith("canary") && weight > 0);

    test.each([
      ["is deleted", (world) => world.remove("Rollout", "web")],
      ["drops its router", (world) => world.edit({ strategy: { canary: { trafficRouting: null, steps } } })],
    ])("gets its weight back when the Rollout %s", async (_how, leave) => {
      const world = await RoutedWorld.behind(model, spec);
      await world.release("v2").rest();
      await world.cleanUp();
      expect(model.canaryShare(world)).toBeCloseTo(0.3);

      await leave(world).cleanUp();
      expect([model.canaryShare(world), canaryShares(world)]).toEqual([0, []]);
      const annotations = Object.keys(model.objects).flatMap((kind) =>
        Object.keys(world.get(kind, "web").metadata.annotations ?? {}),
      );
      const isParked = model.needed !== undefined && world.rollout !== undefined;
      expect(annotations.filter((key) => key.startsWith("slipway/"))).toHaveLength(Number(isParked));
    });
  },
);
