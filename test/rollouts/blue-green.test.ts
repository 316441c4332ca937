import { expect, test } from "@jest/globals";
import { AnalysisRun, Pod, POD_HASH_LABEL, Service } from "@slipway/resources";
import { App, describeWithSandbox, eventually, gate, shared } from "../support/index.ts";

const services = { activeService: "active", previewService: "preview" };

/** Releases v2, and takes its only pod away for a while as its analysis runs. */
async function losePodDuring(analysis) {
  const app = await App.deploy(shared, { blueGreen: { ...services, [analysis]: gate } }, { replicas: 1 });
  const stopRecording = await app.record(Service);
  await app.release("v2");
  await app.expectStatus({ blueGreen: { [`${analysis}RunStatus`]: { status: "Running" } } });

  const measurements = async () => (await app.ns.list(AnalysisRun))[0].status.metricResults?.[0].count ?? 0;
  const [pod] = await app.ns.list(Pod, `${POD_HASH_LABEL}=${await app.hash("v2")}`);
  for (const ready of [false, true]) {
    await app.ns.patch(Pod, pod.metadata.name, {
      metadata: { annotations: { "slipway/sim-ready": String(ready) } },
    });
    await eventually(async () =>
      expect((await app.sets()).v2.status.availableReplicas ?? 0).toBe(Number(ready)),
    );
    const before = await measurements();
    await eventually(async () => expect(await measurements()).toBeGreaterThan(before + 1));
  }

  app.health = "bad";
  await app.expectStatus({ abort: true, stableRS: await app.hash("v1") });
  await app.expectSelectors({ active: "v1" });
  const runs = await app.ns.list(AnalysisRun);
  expect(runs.map(({ spec, status }) => [spec.terminate, status.phase])).toEqual([[undefined, "Failed"]]);
  const actives = (await stopRecording()).filter(({ metadata }) => metadata.name === "active");
  return { app, selected: [...new Set(actives.map(({ spec }) => spec.selector[POD_HASH_LABEL]))] };
}

describeWithSandbox("a blue-green update", () => {
  test.concurrent("previews, is analysed, waits for a person, switches and is analysed again", async () => {
    const settings = {
      previewReplicaCount: 1,
      autoPromotionEnabled: false,
      scaleDownDelaySeconds: 1,
      prePromotionAnalysis: gate,
      postPromotionAnalysis: gate,
    };
    const app = await App.deploy(shared, { blueGreen: { ...services, ...settings } });
    app.health = "good";
    await app.release("v2");
    await app.expectStatus({
      message: "BlueGreenPause",
      blueGreen: { prePromotionAnalysisRunStatus: { status: "Successful" } },
    });
    await app.expectSizes({ v1: 4, v2: 1 });
    await app.expectSelectors({ active: "v1", preview: "v2" });

    await app.editStatus({ pauseConditions: null });
    await app.expectStatus({
      phase: "Healthy",
      blueGreen: { postPromotionAnalysisRunStatus: { status: "Successful" } },
    });
    await app.expectSelectors({ active: "v2", preview: "v2" });
    await app.expectSizes({ v1: 0, v2: 4 });
  });

  test.concurrent("does not pass its pre-promotion analysis by losing a pod", async () => {
    const { app, selected } = await losePodDuring("prePromotionAnalysis");
    expect(selected).toEqual([await app.hash("v1")]);
  });

  test.concurrent("nor its post-promotion analysis", async () => {
    const { app, selected } = await losePodDuring("postPromotionAnalysis");
    expect(selected).toEqual([await app.hash("v1"), await app.hash("v2")]);
  });
});
