// `why`, the timeline and the CLI, with one part after another taken away.
import { expect, test } from "@jest/globals";
import {
  App,
  createProject,
  describeWithSandbox,
  eventually,
  launchSlipway,
  slipway,
  succeeded,
} from "../support/index.ts";
import { pooledSandbox } from "../support/pool.ts";
import { createFreight, createStage, blockingServer, promote, verifiedBy } from "../support/stages.ts";
import { expectCause } from "../support/why.ts";

describeWithSandbox("with a part down", () => {
  const sandbox = pooledSandbox("gateway", "analysis", "traffic", "stages");
  const deploy = () =>
    App.deploy(sandbox, { canary: { steps: [{ setWeight: 50 }, { pause: {} }] } }, { replicas: 2 });

  test("why gives the rest, and names the service that is missing", async () => {
    const [ns, judge] = await Promise.all([createProject(sandbox), blockingServer()]);
    await createStage(ns, "test", { direct: true }, await verifiedBy(ns, judge.url));
    await promote(ns, "ship", "test", await createFreight(ns, "1"));
    await expectCause(ns, "Stage/test", "Stage AnalysisRun Metric", /has taken 0 of 1/);

    await sandbox.kill("analysis");
    expect(await ns.slipway("why", "stage/test")).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(
        /^Stage test is verifying.*\n\nNot seen: AnalysisRun test\.\S+: the analysis service is unavailable/,
      ),
    });
    expect(await ns.slipway("why", "rollout/web")).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("the analysis service is unavailable"),
    });
    await sandbox.start("analysis");
  });

  test("why names a stale bus, and the timeline gets what happened meanwhile, once", async () => {
    const app = await deploy();
    const following = launchSlipway(["timeline", "-f", "-n", app.ns.name], { env: sandbox.env });
    try {
      await eventually(() => expect(following.output.stdout).toContain("RolloutCompleted"));
      await sandbox.kill("nats");
      await eventually(async () => expect(await sandbox.metric("analysis", "slipway_cache_fresh")).toBe(0));
      await app.release("v2");
      await expectCause(app.ns, "Rollout/web", "Rollout", /is held because the bus is stale/);
      await succeeded(app.ns.slipway("pause", "web"));
      expect(await app.ns.slipway("timeline")).toMatchObject({
        code: 1,
        stderr: expect.stringContaining("cannot serve the timeline"),
      });

      await sandbox.start("nats");
      await eventually(() => expect(following.output.stdout).toMatch(/admin +Requested +paused/));
      expect(following.output.stdout.match(/ RolloutCompleted /g)).toHaveLength(1);
      expect(following.output.stderr).toContain("the connection was lost");
    } finally {
      following.child.kill();
    }
  });

  test("get, abort and undo go to the Kubernetes API, and say so", async () => {
    const app = await deploy();
    await app.release("v2");
    await app.expectStatus({ phase: "Paused" });
    // The two answers can be compared only once the old pod has gone, and the service's cache has heard of it.
    const viaGateway = await eventually(async () => {
      const answer = await app.ns.slipway("get", "rollout", "web", "-o", "json");
      const atRest = { desired: 1, available: 1, pods: [{ ready: true }] };
      expect(JSON.parse(answer.stdout)).toMatchObject({
        replicas: { current: 2, updated: 1, ready: 2, available: 2 },
        revisions: [atRest, atRest],
      });
      return answer;
    });
    expect(viaGateway.stderr).toBe("");

    await sandbox.kill("gateway");
    const said = {
      code: 0,
      stderr: expect.stringMatching(/^warning: .*unreachable.*using the Kubernetes API directly.*\n$/),
    };
    const direct = await app.ns.slipway("get", "rollout", "web", "-o", "json");
    expect(direct).toMatchObject(said);
    expect(JSON.parse(direct.stdout)).toEqual({
      ...JSON.parse(viaGateway.stdout),
      scope: expect.any(String),
    });
    expect(await app.ns.slipway("get", "rollouts")).toMatchObject({
      ...said,
      stdout: expect.stringMatching(/web +Canary +Paused/),
    });
    expect(await app.ns.slipway("abort", "none")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('error: there is no Rollout "none"'),
    });
    expect(await app.ns.slipway("promote", "web")).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^error: calling/),
    });

    // A gateway on another host, or on loopback with another authority, may be another cluster's.
    for (const elsewhere of [{ SLIPWAY_ADDRESS: "127.0.0.2:1" }, { SLIPWAY_CA_FILE: "" }])
      expect(
        await slipway(["abort", "web", "-n", app.ns.name], { env: { ...sandbox.env, ...elsewhere } }),
      ).toMatchObject({ code: 1, stderr: expect.stringMatching(/^error: calling/) });
    expect((await app.status()).abort).toBeFalsy();

    expect(await app.ns.slipway("abort", "web")).toMatchObject({
      ...said,
      stdout: expect.stringContaining("aborted"),
    });
    await app.expectSizes({ v1: 2, v2: 0 });
    expect(await app.ns.slipway("undo", "web")).toMatchObject({
      ...said,
      stdout: "rollout/web: going back to revision 1\n",
    });
    await sandbox.start("gateway");
    await app.expectStatus({ phase: "Healthy" });
  });
});
