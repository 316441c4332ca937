// Slipway takes each Rollout to its gate, and hands it to a controller that the test then plays, badly.
import { afterAll, expect, test } from "@jest/globals";
import {
  AnalysisRun,
  INSTANCE_ID_LABEL,
  POD_HASH_LABEL,
  ReplicaSet,
  Rollout,
  Service,
} from "@slipway/resources";
import { shadowOf } from "../support/service-processes.ts";
import { App, describeWithSandbox, eventually, gate, rolloutManifest, shared } from "../support/index.ts";
import { expectCause } from "../support/why.ts";

const steps = [{ setWeight: 25 }, { analysis: gate }, { pause: {} }];

async function atGate() {
  const app = await App.deploy(shared, {
    canary: { stableService: "stable", canaryService: "canary", steps },
  });
  await app.release("v2");
  const { canary } = await app.expectStatus({
    canary: { currentStepAnalysisRunStatus: { status: "Running" } },
  });
  await app.ns.patch(Rollout, "web", { metadata: { labels: { [INSTANCE_ID_LABEL]: "theirs" } } });
  // This puts the label in the service's cache. Until then it would mend what the test plants.
  await expectCause(app.ns, "Rollout/web", "Rollout", /is left to another controller/);
  return Object.assign(app, { run: canary.currentStepAnalysisRunStatus.name });
}

const measuring = (health, phase) => async (app) => {
  app.health = health;
  await app.ns.expectToReach(AnalysisRun, app.run, { status: { phase } });
};
const resizing = async (app) =>
  app.ns.patch(ReplicaSet, (await app.sets()).v2.metadata.name, { spec: { replicas: 3 } });

describeWithSandbox("shadow mode", () => {
  const shadow = shadowOf(shared, 2);
  afterAll(() => expect(shadow.writes()).toEqual([]));
  const expectReported = (app, difference) =>
    eventually(async () =>
      expect((await shadow.report(app.ns.name)).differences).toContainEqual(
        expect.objectContaining(difference),
      ),
    );

  /** The shadow must see the Rollout before the gate too. It has, once it counts one that was created later. */
  async function skipping(app) {
    await app.ns.create(Rollout, rolloutManifest({ canary: {} }, { selector: {} }, { name: "later" }));
    await eventually(async () => expect((await shadow.report(app.ns.name)).rollouts).toBe(2));
    await app.editStatus({ currentStepIndex: 2 });
  }

  test.concurrent.each([
    ["a set of the wrong size", resizing, /would scale ReplicaSet web-\w+ from 3 to 1/],
    ["a failed run that is not heeded", measuring("bad", "Failed"), /would abort the update/],
    ["a passed run that is not heeded", measuring("good", "Successful"), /would go to step index 2/],
    ["a gate that is skipped", skipping, /went past the analysis at step index 1, which had not passed/],
    ["a run that is not replaced", (app) => app.ns.delete(AnalysisRun, app.run), /would create AnalysisRun/],
    ["a new template that gets no set", (app) => app.release("v3"), /would create ReplicaSet/],
    [
      "a Service on the wrong revision",
      async (app) =>
        app.ns.patch(Service, "stable", { spec: { selector: { [POD_HASH_LABEL]: await app.hash("v2") } } }),
      /would point Service stable at/,
    ],
    [
      "a feature that Slipway lacks",
      (app) => app.edit({ strategy: { canary: { steps: [...steps, { plugin: { name: "acme/step" } }] } } }),
      /would refuse it: .*step plugins/,
    ],
  ])("reports %s", async (_name, plant, message) => {
    const app = await atGate();
    await eventually(async () => expect((await shadow.report(app.ns.name)).undecided).toBe(0));
    await plant(app);
    await expectReported(app, { name: "web", message: expect.stringMatching(message), deliberate: "" });
  });

  test.concurrent("marks what Slipway does on purpose, and says when a difference has ended", async () => {
    const app = await atGate();
    await app.edit({ paused: true, replicas: 8 });
    const deliberate = "replicas are followed under spec.paused";
    await expectReported(app, { deliberate, ended: undefined });
    expect((await shadow.run("-n", app.ns.name)).stdout).toMatch(
      /now +test-\w+\/web +Slipway would scale .*\(on purpose: replicas are/,
    );
    await app.edit({ paused: false, replicas: 4 });
    await expectReported(app, { deliberate, ended: expect.any(Date) });
    await resizing(app);
    await eventually(async () => expect(await shadow.run("-n", app.ns.name)).toMatchObject({ code: 2 }));
  });

  test.concurrent("a Slipway that is not in shadow mode says so", async () => {
    expect(await (await shared.namespace()).slipway("shadow")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("not in shadow mode"),
    });
  });
});
