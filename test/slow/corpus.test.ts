// Argo Rollouts' own examples, read in place from SLIPWAY_CORPUS and applied with kubectl.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "@jest/globals";
import {
  AnalysisRun,
  AnalysisTemplate,
  Deployment,
  Experiment,
  Pod,
  POD_HASH_LABEL,
  Rollout,
  Secret,
  Service,
} from "@slipway/resources";
import { parseAllDocuments } from "yaml";
import { shadowOf } from "../support/service-processes.ts";
import { describeWithCorpus, eventually, inCorpus, ownSandbox, serveHttp, shared } from "../support/index.ts";

const root = inCorpus("argo-rollouts");
const example = (file) => join(root, "examples", file);

/** One example, applied in a namespace of its own. */
class Example {
  constructor(ns, name) {
    Object.assign(this, { ns, name });
  }

  static async apply(sandbox, file) {
    const ns = await sandbox.namespace();
    const files = ["analysis-templates.yaml", "cluster-analysis-templates.yaml", file];
    await ns.kubectl(["apply", "--server-side", ...files.flatMap((each) => ["-f", example(each)])]);
    const [rollout] = await ns.list(Rollout);
    const applied = new Example(ns, rollout?.metadata.name);
    if (rollout) await applied.expect({ phase: "Healthy", availableReplicas: rollout.spec.replicas });
    return applied;
  }

  async expect(status) {
    return (await this.ns.expectToReach(Rollout, this.name, { status }, 150_000)).status;
  }

  async update(kind = "rollout") {
    const { stableRS } = await this.expect({});
    const patch = [
      {
        op: "replace",
        path: "/spec/template/spec/containers/0/image",
        value: "argoproj/rollouts-demo:green",
      },
    ];
    await this.ns.kubectl(["patch", kind, this.name, "--type=json", "-p", JSON.stringify(patch)]);
    await this.expect({ currentPodHash: expect.not.stringMatching(stableRS) });
  }

  resume() {
    return this.ns.patch(Rollout, this.name, { status: { pauseConditions: null } }, "status");
  }

  /** Waits until the namespace's long-running pods are so many of each colour. */
  expectPods(colours) {
    return eventually(async () => {
      const images = (await this.ns.list(Pod, POD_HASH_LABEL)).map(
        ({ spec }) => spec.containers[0].image.split(":")[1],
      );
      expect(
        Object.fromEntries(images.map((image) => [image, images.filter((each) => each === image).length])),
      ).toEqual(colours);
    }, 90_000);
  }

  async expectPromoted(replicas) {
    const { stableRS, currentPodHash } = await this.expect({ phase: "Healthy" });
    expect(stableRS).toBe(currentPodHash);
    await this.expectPods({ green: replicas });
  }

  async expectRuns(...phases) {
    await eventually(async () =>
      expect((await this.ns.list(AnalysisRun)).map(({ status }) => status?.phase)).toEqual(phases),
    );
  }

  /** These Experiments have no duration, so they run until someone ends them. */
  async endExperiment() {
    const [{ metadata }] = await this.ns.list(Experiment);
    await this.ns.expectToReach(Experiment, metadata.name, { status: { phase: "Running" } });
    await this.ns.patch(Experiment, metadata.name, { spec: { terminate: true } });
    await this.ns.expectToReach(Experiment, metadata.name, { status: { phase: "Successful" } });
  }
}

async function pausedCanary(it) {
  await it.update();
  await it.expect({ phase: "Paused", currentStepIndex: 1 });
  await it.expectPods({ blue: 4, green: 1 });
  await it.resume();
  for (const green of [2, 3, 4]) await it.expectPods({ blue: 5 - green, green });
  await it.expectPromoted(5);
}

async function referringToDeployment(it) {
  await it.update("deployment");
  await it.expectPods({ blue: 4, green: 1 });
  await it.expectPromoted(5);
  expect((await it.ns.get(Deployment, it.name)).spec.replicas).toBe(0);
}

/** What each example's manifest implies. The slowest come first. */
const scripts = {
  "rollout-canary.yaml": pausedCanary,
  "notifications/rollout-canary.yaml": pausedCanary,
  "rollout-bluegreen.yaml": async (it) => {
    await it.update();
    const { stableRS, currentPodHash } = await it.expect({ message: "BlueGreenPause" });
    const selectors = async () =>
      (await it.ns.list(Service)).map(({ spec }) => spec.selector[POD_HASH_LABEL]);
    expect(await selectors()).toEqual([stableRS, currentPodHash]);
    await it.resume();
    await it.expectPromoted(2);
    expect(await selectors()).toEqual([currentPodHash, currentPodHash]);
  },
  "rollout-experiment-step.yaml": async (it) => {
    await it.update();
    await it.expectRuns("Successful");
    await it.expectPods({ blue: 3, green: 2 });
    await it.endExperiment();
    await it.expectPromoted(4);
  },
  "rollout-baseline-vs-canary.yaml": async (it) => {
    await it.update();
    await it.expectPods({ blue: 4, green: 1 });
    await it.endExperiment();
    await it.expectPromoted(3);
  },
  "rollout-canary-preview.yaml": async (it) => {
    await it.update();
    await it.expectPods({ blue: 3, green: 1 });
    expect(await it.ns.list(Pod, "app=rollout-canary-preview")).toHaveLength(1);
    await it.endExperiment();
    await it.expectPromoted(3);
  },
  "rollout-analysis-step.yaml": async (it) => {
    await it.update();
    await it.expectPods({ blue: 3, green: 1 });
    await it.expectPromoted(4);
    const [{ status }] = await it.ns.list(AnalysisRun);
    expect(
      Object.fromEntries(status.metricResults.map(({ name, successful }) => [name, successful])),
    ).toEqual({ "random-fail": 2, pass: 1 });
  },
  "rollout-background-analysis.yaml": async (it) => {
    await it.update();
    await it.expect({
      phase: "Paused",
      currentStepIndex: 1,
      canary: { currentBackgroundAnalysisRunStatus: { status: "Successful" } },
    });
    await it.expectPods({ blue: 3, green: 1 });
    await it.resume();
    await it.expectPromoted(4);
  },
  "rollout-template-ref.yaml": referringToDeployment,
  "workload-ref/workload-ref.yaml": referringToDeployment,
  "rollout-secret.yaml": async (it) => {
    // The Secret holds a public address. Nothing reads it before the update, and by then it is a local one.
    const { url } = await serveHttp((_request, response) =>
      response.end(JSON.stringify({ message: "It worked!" })),
    );
    await it.ns.patch(Secret, "example-secret", { stringData: { secretUrl: url } });
    await it.update();
    await it.expect({ phase: "Paused", currentStepIndex: 2 });
    await it.expectRuns("Successful");
    await it.resume();
    await it.expectPromoted(1);
  },
  "rollout-rolling-update.yaml": async (it) => {
    await it.update();
    await it.expectPromoted(5);
  },
  "experiment-with-analysis.yaml": async (it) => {
    await it.expectPods({ purple: 1, orange: 1 });
    await it.expectRuns("Successful", "Successful");
    await it.endExperiment();
  },
};

describeWithCorpus("Argo Rollouts' examples", () => {
  const sandboxes = [
    ["Slipway's", shared],
    ["its own", ownSandbox(["--crds", join(root, "crds")])],
  ];
  const [, [, alone]] = sandboxes;
  const shadow = shadowOf(alone, 15);
  afterAll(() => expect(shadow.writes()).toEqual([]));

  const runs = Object.entries(scripts).flatMap(([file, script]) =>
    sandboxes.map(([whose, sandbox]) => [file, whose, sandbox, script]),
  );

  test.concurrent.each(runs)("%s, under %s CRDs", async (file, _whose, sandbox, expectImplied) => {
    const it = await Example.apply(sandbox, file);
    await expectImplied(it);
    if (sandbox === alone) await shadow.expectNoDifference(it.ns.name);
  });

  test.concurrent.each(sandboxes)("failing Jobs roll one back, under %s CRDs", async (_whose, sandbox) => {
    const it = await Example.apply(sandbox, "rollout-background-analysis.yaml");
    const { metrics } = (await it.ns.get(AnalysisTemplate, "random-fail")).spec;
    metrics[0].provider.job.spec.template.metadata = { annotations: { "slipway/sim-exit-code": "1" } };
    // Under a new name, or the run could start from the passing template that is still cached.
    await it.ns.create(AnalysisTemplate, { metadata: { name: "failing" }, spec: { metrics } });
    const analysis = { templates: [{ templateName: "failing" }] };
    await it.ns.patch(Rollout, it.name, { spec: { strategy: { canary: { analysis } } } });
    await it.update();
    await it.expect({ phase: "Degraded", abort: true });
    await it.expectPods({ blue: 4 });
  });
});

describeWithCorpus("the examples that are run", () => {
  test("are all those with a Rollout or an Experiment that needs no router", () => {
    // The Helm chart lacks the helper templates that it uses, so it cannot be rendered.
    const files = readdirSync(example(""), { recursive: true }).filter(
      (file) => file.endsWith(".yaml") && !file.startsWith("helm-"),
    );
    const isRunnable = (object) =>
      ["Rollout", "Experiment"].includes(object?.kind) && !object.spec.strategy?.canary?.trafficRouting;
    const runnable = files.filter((file) =>
      parseAllDocuments(readFileSync(example(file), "utf8"), { logLevel: "error" }).some((document) =>
        isRunnable(document.toJS()),
      ),
    );
    expect(new Set(runnable)).toEqual(new Set(Object.keys(scripts)));
  });
});
