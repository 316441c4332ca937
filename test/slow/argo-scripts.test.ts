import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { AnalysisRun, Deployment, Experiment, Rollout } from "@slipway/resources";
import { stringify } from "yaml";
import {
  describeWithSandbox,
  eventually,
  launchSlipway,
  rolloutManifest,
  serveHttp,
  shared,
  slipway,
  succeeded,
} from "../support/index.ts";

const template = { spec: { containers: [{ name: "app", image: "web:1" }] } };

describeWithSandbox("scripts written for kubectl argo rollouts", () => {
  test.concurrent("Experiments and AnalysisRuns are created, shown, terminated and retried", async () => {
    const namespace = await shared.namespace();
    const run = (line: string) => namespace.slipway(...line.split(" "));
    const ok = (line: string) => succeeded(run(line));
    const { url } = await serveHttp((_request, response) =>
      response.setHeader("Content-Type", "application/json").end("5"),
    );
    const labels = { app: "trial" };
    const metric = {
      name: "five",
      interval: "1s",
      count: 1000,
      successCondition: "result == 5",
      provider: { web: { url: "{{args.url}}" } },
    };
    const file = join(process.env.TEST_SCRATCH!, `${namespace.name}.yaml`);
    const write = (...specs) =>
      writeFileSync(
        file,
        specs
          .map(([kind, spec]) =>
            stringify({ apiVersion: "argoproj.io/v1alpha1", kind, metadata: { name: "trial" }, spec }),
          )
          .join("---\n"),
      );
    write(["AnalysisTemplate", { metrics: [metric], metricz: [] }]);
    expect(await run(`create -f ${file}`)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("unknown field"),
    });
    write(
      ["AnalysisTemplate", { args: [{ name: "url" }], metrics: [metric] }],
      [
        "Experiment",
        {
          templates: [
            { name: "a", selector: { matchLabels: labels }, template: { ...template, metadata: { labels } } },
          ],
        },
      ],
    );
    expect(await ok(`create -f ${file}`)).toContain("experiment.argoproj.io/trial created\n");
    await ok(`create analysisrun --from trial --name once -a url=${url}`);
    await namespace.expectToReach(AnalysisRun, "once", {
      status: {
        metricResults: [{ measurements: expect.arrayContaining([expect.objectContaining({ value: "5" })]) }],
      },
    });
    await ok("terminate analysisrun once");
    await namespace.expectToReach(AnalysisRun, "once", { status: { phase: "Successful" } });

    await namespace.expectToReach(Experiment, "trial", { status: { phase: "Running" } });
    expect(await ok("get experiment trial")).toMatch(
      /Experiment trial +● Running.*ReplicaSet trial-a.*web:1.*✓ Running/s,
    );
    await ok("terminate experiment trial");
    await namespace.expectToReach(Experiment, "trial", {
      status: { phase: expect.stringMatching(/Successful|Inconclusive|Failed/) },
    });
    await ok("retry experiment trial");
    await eventually(async () => expect(await ok("list experiments")).toMatch(/\ntrial +Running /));
  });

  test.concurrent.each([
    ["through the gateway", () => []],
    ["without the gateway", () => ["--address=127.0.0.1:1", `--kubeconfig=${shared.env.KUBECONFIG}`]],
  ])("%s, list --watch prints changes, and get --watch ends at its timeout", async (_name, flags) => {
    const namespace = await shared.namespace();
    const args = (line: string) => [...line.split(" "), ...flags(), "-n", namespace.name];
    const ok = (line: string) => succeeded(slipway(args(line), { env: shared.env }));
    for (const name of ["web", "api"])
      await namespace.create(Rollout, {
        ...rolloutManifest(
          { canary: {} },
          {
            replicas: 0,
            selector: { matchLabels: { app: name } },
            template: { ...template, metadata: { labels: { app: name } } },
          },
        ),
        metadata: { name },
      });
    const watch = launchSlipway(args("list rollouts --watch"), { env: shared.env });
    try {
      await eventually(() => expect(watch.output.stdout).toMatch(/\nweb +Canary +Healthy/));
      await succeeded(namespace.slipway("pause", "web", "api"));
      for (const row of [/\nweb +Canary +Paused/, /\napi +Canary +Paused/])
        await eventually(() => expect(watch.output.stdout).toMatch(row));
    } finally {
      watch.child.kill();
    }
    expect(await ok("get rollout web -w --timeout-seconds 8")).toContain("Paused");
  });

  test.concurrent(
    "status fails when its release is aborted and retried, or replaced through a workloadRef",
    async () => {
      const namespace = await shared.namespace();
      const ok = (line: string) => succeeded(namespace.slipway(...line.split(" ")));
      const selector = { matchLabels: { app: "web" } };
      await namespace.create(Deployment, {
        metadata: { name: "base" },
        spec: { replicas: 0, selector, template: { ...template, metadata: { labels: { app: "web" } } } },
      });
      const workloadRef = { apiVersion: "apps/v1", kind: "Deployment", name: "base" };
      await namespace.create(Rollout, {
        metadata: { name: "web" },
        spec: { replicas: 1, selector, workloadRef, strategy: { canary: { steps: [{ pause: {} }] } } },
      });
      await ok("status web");
      await namespace.kubectl(["set", "image", "deployment/base", "app=web:2"]);

      async function statusAcross(change: () => Promise<unknown>) {
        const status = launchSlipway(["status", "web", "-n", namespace.name], { env: shared.env });
        await eventually(() => expect(status.output.stdout).toContain("Paused"));
        await change();
        return status.finished;
      }
      expect(
        await statusAcross(() => namespace.kubectl(["set", "image", "deployment/base", "app=web:3"])),
      ).toMatchObject({ code: 4, stderr: expect.stringContaining("replaced by revision 3") });

      const releaseNow = async () => JSON.parse(await ok("get rollout web -o json")).release;
      await namespace.expectToReach(Rollout, "web", { status: { phase: "Paused" } });
      const before = await releaseNow();
      await eventually(() => expect(Date.now()).toBeGreaterThan(Date.parse(before.startedAt) + 1000));
      expect((await statusAcross(async () => [await ok("abort web"), await ok("retry web")])).code).not.toBe(
        0,
      );
      // This is what tells a status that saw neither.
      await eventually(async () =>
        expect(Date.parse((await releaseNow()).startedAt)).toBeGreaterThan(Date.parse(before.startedAt)),
      );

      const scaledAndRestarted = await statusAcross(async () => {
        await namespace.patch(Rollout, "web", { spec: { replicas: 2 } });
        await ok("restart web");
        await ok("promote web -a");
      });
      expect(scaledAndRestarted.code).toBe(0);
    },
  );
});
