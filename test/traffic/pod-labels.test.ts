import { expect, test } from "@jest/globals";
import { EndpointSlice, Pod, POD_HASH_LABEL, Rollout, Service, TRAFFIC_LABEL } from "@slipway/resources";
import { App, describeWithSandbox, eventually, rolloutManifest, shared } from "../support/index.ts";

const trafficRouting = { plugins: { "slipway/pod-labels": { service: "web" } } };
const selector = { app: "web", [TRAFFIC_LABEL]: "enabled" };

async function deploy(canary, serviceSelector = selector) {
  const app = await App.prepare(shared, { canary });
  await app.ns.create(Service, {
    metadata: { name: "web" },
    spec: { selector: serviceSelector, ports: [{ port: 80 }] },
  });
  await app.ns.create(Rollout, rolloutManifest({ canary }, { replicas: 10 }));
  await app.expectStatus({ phase: "Healthy" });
  return app;
}

const readyIn = (slice) => (slice.endpoints ?? []).filter(({ conditions }) => conditions.ready);

/** Waits until the Service's ready endpoints are so many pods of each version. */
function expectServing(app, counts) {
  return eventually(async () => {
    const ready = (await app.ns.list(EndpointSlice)).flatMap(readyIn);
    for (const [version, count] of Object.entries(counts)) {
      const hash = await app.hash(version);
      expect([version, ready.filter(({ targetRef }) => targetRef.name.includes(hash)).length]).toEqual([
        version,
        count,
      ]);
    }
  });
}

describeWithSandbox("weights by pod labels", () => {
  const steps = [
    { setCanaryScale: { replicas: 3 } },
    { pause: {} },
    { setWeight: 5 },
    { pause: {} },
    { setCanaryScale: { matchTrafficWeight: true } },
    { setWeight: 50 },
    { pause: {} },
  ];

  test.concurrent("follow the steps to a promotion with never fewer endpoints than replicas", async () => {
    const app = await deploy({ trafficRouting, steps, scaleDownDelaySeconds: 0 });
    await expectServing(app, { v1: 10 });
    const stopRecording = await app.record(EndpointSlice);

    await app.release("v2");
    for (const [step, size, serving] of [
      [1, 3, 0],
      [3, 3, 1],
      [6, 5, 5],
    ]) {
      await app.expectStatus({ phase: "Paused", currentStepIndex: step });
      await app.expectSizes({ v1: 10, v2: size });
      await expectServing(app, { v1: 10 - serving, v2: serving });
      await eventually(async () => {
        const { stdout } = await app.ns.slipway("get", "rollout", "web", "--output", "json");
        expect(JSON.parse(stdout).actualWeight ?? 0).toBe(serving * 10);
      });
      await app.editStatus({ pauseConditions: null });
    }
    await app.expectStatus({ phase: "Healthy", stableRS: await app.hash("v2") });
    await app.expectSizes({ v1: 0, v2: 10 });
    await expectServing(app, { v1: 0, v2: 10 });

    expect(Math.min(...(await stopRecording()).map((slice) => readyIn(slice).length))).toBe(10);
    await eventually(async () =>
      expect((await app.sets()).v2.spec.template.metadata.labels[TRAFFIC_LABEL]).toBe("enabled"),
    );
  });

  test.concurrent("an abort relabels warm pods and starts none", async () => {
    const app = await deploy({ trafficRouting, steps: steps.slice(5), abortScaleDownDelaySeconds: 1 });
    await app.release("v2");
    await app.expectStatus({ phase: "Paused" });
    await expectServing(app, { v1: 5, v2: 5 });
    const [pods, slices] = [await app.record(Pod), await app.record(EndpointSlice)];

    await app.editStatus({ abort: true });
    await expectServing(app, { v1: 10, v2: 0 });
    await app.expectSizes({ v1: 10, v2: 0 });
    expect(new Set((await pods()).map(({ metadata }) => metadata.uid)).size).toBe(15);
    expect(Math.min(...(await slices()).map((slice) => readyIn(slice).length))).toBe(10);
  });

  test.concurrent("the split survives a lost pod and a change of replicas", async () => {
    const app = await deploy({ trafficRouting, steps: steps.slice(5) });
    await app.release("v2");
    await app.expectStatus({ phase: "Paused" });
    const [lost] = await app.ns.list(Pod, `${POD_HASH_LABEL}=${await app.hash("v2")}`);
    await app.ns.delete(Pod, lost.metadata.name);
    await eventually(async () => expect(await app.ns.get(Pod, lost.metadata.name)).toBeUndefined());
    await expectServing(app, { v1: 5, v2: 5 });

    await app.edit({ replicas: 4 });
    await app.expectSizes({ v1: 4, v2: 2 });
    await expectServing(app, { v1: 2, v2: 2 });
  });

  test.concurrent(
    "a running Rollout is adopted with no pod replaced and no canary let in early",
    async () => {
      const app = await deploy({}, { app: "web" });
      const uids = async (labels?) => (await app.ns.list(Pod, labels)).map(({ metadata }) => metadata.uid);
      const before = await uids();
      await app.edit({ strategy: { canary: { trafficRouting, steps: steps.slice(5) } } });
      await app.release("v2");
      await app.expectStatus({ phase: "Degraded", message: expect.stringContaining("to its selector") });
      expect(await uids(`${TRAFFIC_LABEL}=enabled`)).toEqual(before);
      await app.expectSizes({ v1: 10, v2: 0 });

      await app.ns.patch(Service, "web", { spec: { selector } });
      await app.expectStatus({ phase: "Paused" });
      await expectServing(app, { v1: 5, v2: 5 });
      expect(await uids()).toEqual(expect.arrayContaining(before));
    },
  );
});
