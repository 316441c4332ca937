import { expect, test } from "@jest/globals";
import { RolloutServiceService } from "@slipway/api/analysis";
import {
  AnalysisRun,
  controllerReference,
  INSTANCE_ID_LABEL,
  MANAGED_BY_ANNOTATION,
  Pod,
  POD_HASH_LABEL,
  ReplicaSet,
  Rollout,
  Service,
} from "@slipway/resources";
import { connect } from "../support/grpc.ts";
import {
  App,
  describeWithSandbox,
  eventually,
  gate,
  podTemplate,
  rolloutManifest,
  shared,
} from "../support/index.ts";

const strategy = {
  canary: { stableService: "stable", canaryService: "canary", steps: [{ setWeight: 25 }, { pause: {} }] },
};
const belongingTo = (id) => ({ labels: { [INSTANCE_ID_LABEL]: id } });
const podUids = async (app) =>
  (await app.ns.list(Pod)).map(({ metadata }) => metadata.uid).toSorted((a, b) => a.localeCompare(b));

/** A Rollout as another controller left it: with hashes that are not ours, and the API server's defaults in its sets. */
async function leftByAnother(sizes, status) {
  const app = await App.prepare(shared, {});
  const versions = Object.keys(sizes);
  const latest = versions.at(-1);
  const revision = (number) => ({ "rollout.argoproj.io/revision": String(number) });
  const metadata = { ...belongingTo("theirs"), annotations: revision(versions.length) };
  const rollout = await app.ns.create(
    Rollout,
    rolloutManifest(strategy, { template: podTemplate(latest) }, metadata),
  );

  // Pinned from the start, so that no cache can hold a copy that seems to need pinning.
  for (const [name, version] of Object.entries({ stable: "v1", canary: latest })) {
    await app.ns.create(Service, {
      metadata: { name, annotations: { [MANAGED_BY_ANNOTATION]: "web" } },
      spec: { selector: { app: "web", [POD_HASH_LABEL]: `old${version}` }, ports: [{ port: 80 }] },
    });
  }
  for (const [index, version] of versions.entries()) {
    const labels = { app: "web", [POD_HASH_LABEL]: `old${version}` };
    const annotations = { ...revision(index + 1), "rollout.argoproj.io/desired-replicas": "4" };
    await app.ns.create(ReplicaSet, {
      metadata: {
        name: `web-old${version}`,
        labels,
        annotations,
        ownerReferences: [controllerReference(rollout)],
      },
      spec: {
        replicas: sizes[version],
        selector: { matchLabels: labels },
        template: { ...podTemplate(version), metadata: { labels } },
      },
    });
    await app.ns.expectToReach(ReplicaSet, `web-old${version}`, {
      status: { availableReplicas: sizes[version] },
    });
  }
  await app.editStatus({
    observedGeneration: "1",
    stableRS: "oldv1",
    currentPodHash: `old${latest}`,
    currentStepHash: "oldsteps",
    ...status,
  });

  // These sets are only a moment old, and one that the service has yet to hear of would be made again.
  const api = connect(shared).client(RolloutServiceService);
  await eventually(async () => {
    const seen = await api.getRollout({ namespace: app.ns.name, name: "web" });
    expect(seen.rollout.revisions.map(({ available }) => available)).toEqual(
      Object.values(sizes).toReversed(),
    );
  });
  return app;
}

describeWithSandbox("taking over a Rollout", () => {
  const pause = {
    controllerPause: true,
    pauseConditions: [{ reason: "CanaryPauseStep", startTime: "2024-01-01T00:00:00Z" }],
  };

  test.concurrent.each([
    ["that is healthy", { v1: 4 }, { currentStepIndex: 2 }, "Healthy"],
    ["in mid-update", { v1: 3, v2: 1 }, { currentStepIndex: 1, ...pause }, "Paused"],
  ])("%s writes its status and nothing else", async (_name, sizes, status, phase) => {
    const app = await leftByAnother(sizes, status);
    const pods = await podUids(app);
    expect(app.ns.writes()).toEqual([]);

    await app.ns.patch(Rollout, "web", { metadata: belongingTo("slipway") });
    await app.expectStatus({
      ...status,
      phase,
      stableRS: "oldv1",
      currentPodHash: `old${Object.keys(sizes).at(-1)}`,
    });
    await eventually(() =>
      expect(
        new Set(app.ns.writes().map(({ objectRef }) => `${objectRef.resource}/${objectRef.subresource}`)),
      ).toEqual(new Set(["rollouts/status"])),
    );
    expect(await podUids(app)).toEqual(pods);

    await app.release("v3");
    await app.expectStatus({ phase: "Paused", currentStepIndex: 1 });
    await app.editStatus({ pauseConditions: null });
    await app.expectStatus({ phase: "Healthy", stableRS: await app.hash("v3") });
  });

  test.concurrent(
    "after it was handed away in mid-analysis keeps its pods, its step and its run",
    async () => {
      const app = await App.deploy(
        shared,
        { canary: { steps: [{ setWeight: 25 }, { analysis: gate }] } },
        {},
        belongingTo("slipway"),
      );
      await app.release("v2");
      const { canary } = await app.expectStatus({
        canary: { currentStepAnalysisRunStatus: { status: "Running" } },
      });
      const run = canary.currentStepAnalysisRunStatus.name;
      await eventually(async () => expect(await podUids(app)).toHaveLength(4));
      const pods = await podUids(app);

      for (const id of ["theirs", "slipway"]) {
        await app.ns.patch(Rollout, "web", { metadata: belongingTo(id) });
        await app.ns.patch(AnalysisRun, run, { metadata: belongingTo(id) });
        const isCounted = async () =>
          new RegExp(`^rollout_info{.*namespace="${app.ns.name}"`, "m").test(
            await shared.metrics("analysis"),
          );
        await eventually(async () => expect(await isCounted()).toBe(id === "slipway"));
      }
      expect(await podUids(app)).toEqual(pods);
      app.health = "good";
      await app.expectStatus({ phase: "Healthy", stableRS: await app.hash("v2") });
      expect((await app.ns.list(AnalysisRun)).map(({ metadata }) => metadata.name)).toEqual([run]);
    },
  );

  test.concurrent("is handed back only after its runs, the finished ones too", async () => {
    const app = await App.deploy(
      shared,
      { canary: { steps: [{ analysis: gate }, { pause: {} }] } },
      {},
      belongingTo("slipway"),
    );
    app.health = "good";
    await app.release("v2");
    await app.expectStatus({ phase: "Paused", currentStepIndex: 1 });
    const { stdout } = await app.ns.slipway("migrate", "rollout/web", "--back");
    expect(stdout).toMatch(/^analysisrun\/\S+: to the default controller\nrollout\/web: from/);
    expect(await app.ns.list(AnalysisRun, INSTANCE_ID_LABEL)).toEqual([]);
  });
});
