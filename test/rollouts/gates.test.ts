import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import {
  AnalysisRun,
  AnalysisTemplate,
  Pod,
  ProjectConfig,
  Promotion,
  Rollout,
  Stage,
} from "@slipway/resources";
import { build } from "esbuild";
import {
  App,
  createProject,
  describeWithSandbox,
  eventually,
  launch,
  rolloutManifest,
  serveHttp,
  shared,
  slipway,
  succeeded,
} from "../support/index.ts";
import {
  createFreight,
  createPromotion,
  createStage,
  promotionsTo,
  reconciled,
  verifiedBy,
} from "../support/stages.ts";

const ERROR_RATE = "slipway/sim-error-rate";

/** An app at v2's judged step, with half of its pods. */
async function judged(canaryErrorRate: string, duration: string) {
  const args = ["Latest", "Stable"].map((name) => ({ name, valueFrom: { podTemplateHashValue: name } }));
  const steps = [{ setWeight: 50 }, { analysis: { templates: [{ templateName: "judge" }], args } }];
  const app = await App.prepare(shared, {});
  const version = (arg: string) => `namespace="${app.ns.name}",rollouts_pod_template_hash="{{args.${arg}}}"`;
  const errors = { counter: "http_requests_total", failed: 'code=~"5.."' };
  const judge = {
    canary: version("Latest"),
    baseline: version("Stable"),
    errors,
    block: "2s",
    duration,
    minRequests: 200,
  };
  await app.ns.create(AnalysisTemplate, {
    metadata: { name: "judge" },
    spec: {
      args: args.map(({ name }) => ({ name })),
      metrics: [{ name: "judge", provider: { plugin: { "slipway/judge": judge } } }],
    },
  });
  await app.ns.create(Rollout, rolloutManifest({ canary: { steps } }));
  await app.expectStatus({ phase: "Healthy" });
  await app.release("v2", { [ERROR_RATE]: canaryErrorRate });
  const lastLook = async () =>
    (await app.ns.list(AnalysisRun))[0].status.metricResults[0].measurements.at(-1);
  return { app, lastLook };
}

describeWithSandbox("gates", () => {
  test.concurrent("the judge lets a canary through an outage that hits both versions", async () => {
    const { app, lastLook } = await judged("0", "30s");
    await eventually(async () => expect((await lastLook()).message).toContain("no regression"));
    const outage = { metadata: { annotations: { [ERROR_RATE]: "0.5" } } };
    await Promise.all(
      (await app.ns.list(Pod)).map(({ metadata }) => app.ns.patch(Pod, metadata.name, outage)),
    );

    await app.expectStatus({ phase: "Healthy", stableRS: await app.hash("v2") });
    expect(await lastLook()).toMatchObject({
      phase: "Successful",
      message: expect.stringMatching(/are (0\.9|1\.[01])× baseline/),
    });
  });

  test.concurrent("the judge aborts a canary that alone is worse, and a backtest shows when", async () => {
    const { app, lastLook } = await judged("0.2", "5m");
    const { message } = await app.expectStatus({ phase: "Degraded", abort: true });
    expect(message).toMatch(/canary errors are [12]\d%/);

    const versions = [`--arg=Latest=${await app.hash("v2")}`, `--arg=Stable=${await app.hash("v1")}`];
    const runs = (await app.ns.list(AnalysisRun)).map(({ metadata }) => metadata.name);
    // From the trial's own start the blocks are the same, but the look that sees them all may be yet to come.
    const from = `--from=${(await lastLook()).startedAt}`;
    await eventually(async () =>
      expect(await succeeded(app.ns.slipway("analysis", "backtest", "judge", from, ...versions))).toMatch(
        /✗.*would have ended: 1 Failed.*canary errors are/s,
      ),
    );
    expect((await app.ns.list(AnalysisRun)).map(({ metadata }) => metadata.name)).toEqual(runs);
  });

  test.concurrent("a backtest of a file plays run after run, at the times that it names", async () => {
    const start = Date.parse("2026-03-01T12:00:00Z") / 1000;
    const prometheus = { query: `vector(time() - ${start})` };
    const clock = {
      name: "clock",
      interval: "1m",
      count: 3,
      failureLimit: 1,
      successCondition: "result[0] < {{args.limit}}",
      provider: { prometheus },
    };
    const spec = {
      args: [{ name: "limit" }],
      metrics: [clock, { name: "smoke", provider: { web: { url: "http://127.0.0.1:1" } } }],
    };
    const input = JSON.stringify({ kind: "AnalysisTemplate", metadata: { name: "new" }, spec });
    const backtest = (...args: string[]) =>
      slipway(
        [
          "analysis",
          "backtest",
          "-f",
          "-",
          "--from=2026-03-01T12:00:00Z",
          "--to=2026-03-01T12:06:00Z",
          ...args,
        ],
        { env: shared.env, input },
      );

    const { measurements, runs, skipped } = JSON.parse(
      await succeeded(backtest("--arg=limit=200", "-ojson")),
    );
    expect(measurements.map(({ value }) => value).join("")).toBe("[0][60][120][180][240][300][360]");
    expect([
      skipped,
      ...runs.map(({ completedAt, phase }) => `${completedAt.slice(11, 16)} ${phase}`),
    ]).toEqual([["smoke"], "12:02 Successful", "12:05 Failed"]);
    expect((await backtest()).stderr).toContain("args.limit was not resolved");
    expect((await backtest("--arg=limit=1", "--arg=limt=1")).stderr).toContain('no arg "limt"');
  });

  test.concurrent("the example provider measures over gRPC", async () => {
    const [ns, outfile] = [await shared.namespace(), join(shared.dir, "provider.cjs")];
    await build({ entryPoints: ["examples/provider/server.ts"], bundle: true, platform: "node", outfile });
    const { child, output } = launch(process.execPath, [outfile, "127.0.0.1:0"]);
    try {
      const port = await eventually(() => /port (\d+)/.exec(output.stdout)![1]);
      await ns.kubectl(
        ["create", "-f-"],
        readFileSync("examples/provider/run.yaml", "utf8").replaceAll("9000", port),
      );
      const { status } = await ns.expectToReach(AnalysisRun, "port-check", {
        status: { phase: "Successful" },
      });
      expect(status.metricResults[0].measurements[0].value).toContain('"isOpen":true');
    } finally {
      child.kill();
    }
  });

  test.concurrent(
    "slow, endless and huge replies and hostile conditions are Errors, and other runs go on",
    async () => {
      const ns = await shared.namespace();
      const { url } = await serveHttp(({ url: path }, response) => {
        const flood = () => response.write(Buffer.alloc(65_536, " "), (error) => error ?? flood());
        if (path === "/huge") flood();
        else if (path === "/endless") response.write("[");
        else if (path === "/deep") response.end("[".repeat(500_000) + "]".repeat(500_000));
        else if (path !== "/slow") response.end(JSON.stringify(`${"a".repeat(100_000)}!`));
      });
      const start = (name: string, path: string, fields = {}) => {
        const timeoutSeconds = ["/slow", "/endless"].includes(path) ? 3 : 30;
        const provider = { web: { url: url + path, timeoutSeconds } };
        return ns.create(AnalysisRun, {
          metadata: { name },
          spec: { metrics: [{ name, consecutiveErrorLimit: 0, provider, ...fields }] },
        });
      };
      const hostile = {
        slow: ["/slow", "true", "no answer within 3000 ms"],
        endless: ["/endless", "true", "no answer within 3000 ms"],
        huge: ["/huge", "true", "larger than 4 MiB"],
        deep: ["/deep", "true", "Error Message"],
        loops: ["/", "all(1..9999, {all(1..9999, {all(1..9999, {true})})})", "could not evaluate"],
        pattern: ["/", 'result matches "((a{1000}){1000}){1000}"', "could not evaluate"],
      };
      await start("steady", "/", {
        interval: "1s",
        count: 5,
        successCondition: 'not (result matches "^(a+)+$")',
      });
      for (const [name, [path, successCondition]] of Object.entries(hostile))
        await start(name, path, { successCondition });

      for (const [name, [, , cause]] of Object.entries(hostile))
        await ns.expectToReach(AnalysisRun, name, {
          status: { phase: "Error", message: expect.stringContaining(cause) },
        });
      await ns.expectToReach(AnalysisRun, "steady", {
        status: { phase: "Successful", metricResults: [{ successful: 5 }] },
      });
    },
  );

  test.concurrent(
    "a Stage whose verification fails goes back, even while frozen, and holds auto-promotion",
    async () => {
      const ns = await createProject(shared);
      let answerForV2;
      const { url } = await serveHttp(({ url: tag }, response) => {
        const answer = (ok: boolean) => response.end(JSON.stringify({ ok }));
        if (tag === "/v2") answerForV2 = answer;
        else answer(true);
      });
      const promotionPolicies = [{ stage: "prod", autoPromotionEnabled: true, autoRollback: {} }];
      await ns.create(ProjectConfig, { metadata: { name: ns.name }, spec: { promotionPolicies } });
      await createStage(ns, "prod", { direct: true }, await verifiedBy(ns, url));
      const expectVerified = (name: string, length: number) =>
        eventually(async () => {
          const { freightHistory } = (await ns.get(Stage, "prod")).status;
          expect([freightHistory.length, freightHistory[0]]).toMatchObject([
            length,
            { items: { "Warehouse/app": { name } }, verificationHistory: [{ phase: "Successful" }] },
          ]);
        });

      const good = await createFreight(ns, "v1");
      await expectVerified(good, 1);
      // Freight is ordered by a time in whole seconds.
      const { creationTimestamp } = (await promotionsTo(ns, "prod"))[0].metadata;
      await eventually(() => expect(Date.now()).toBeGreaterThan(Date.parse(creationTimestamp) + 1000));
      await createFreight(ns, "v2");
      await eventually(() => expect(answerForV2).toBeDefined());
      await succeeded(ns.slipway("freeze"));
      answerForV2(false);
      await expectVerified(good, 3);

      await succeeded(ns.slipway("thaw"));
      await createFreight(ns, "v3");
      const { status } = await reconciled(ns, "prod");
      expect(status.autoPromotionHolds).toMatchObject({
        "Warehouse/app": { freightName: good, actor: "controller:auto-rollback" },
      });
      expect(await promotionsTo(ns, "prod")).toHaveLength(3);
      await eventually(async () =>
        expect((await ns.events("prod")).map(({ reason }) => reason)).toContain("RollingBack"),
      );
    },
  );

  test.concurrent("a Promotion waits for the Stage's window", async () => {
    const ns = await createProject(shared);
    const setWindows = (kind: string) =>
      ns.patch(Stage, "prod", {
        metadata: {
          annotations: {
            "slipway/promotion-windows": `[{kind: ${kind}, schedule: "0 0 * * *", duration: 25h}]`,
          },
        },
      });
    await createStage(ns, "prod");
    await setWindows("deny");
    await createPromotion(ns, "ship", "prod", await createFreight(ns, "v1"));
    await ns.expectToReach(Promotion, "ship", { status: { phase: "Pending" } });
    const { status } = await reconciled(ns, "prod");
    expect([status.currentPromotion, status.conditions.find(({ type }) => type === "Held")]).toMatchObject([
      undefined,
      { reason: "OutsideWindow" },
    ]);
    await setWindows("allow");
    await ns.expectToReach(Promotion, "ship", { status: { phase: "Succeeded" } });
  });

  test.concurrent("freeze holds the Rollouts that match, and thaw lets them go on", async () => {
    const app = await App.deploy(
      shared,
      { canary: { steps: [{ setWeight: 50 }] } },
      {},
      { labels: { tier: "front" } },
    );
    expect(await app.ns.slipway("freeze", "-l", "tier=back")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("nothing is frozen"),
    });
    expect((await app.ns.slipway("freeze", "-l", "tier in (")).stderr).toMatch(/unable to parse/);
    expect(await succeeded(app.ns.slipway("freeze", "-l", "tier=front", "--reason", "sale"))).toBe(
      `rollout ${app.ns.name}/web frozen\n`,
    );

    await app.release("v2");
    await app.expectStatus({ phase: "Paused", message: "frozen: sale (admin)" });
    await app.edit({ replicas: 6 });
    await app.expectSizes({ v1: 6, v2: 0 });
    expect((await app.ns.slipway("promote", "web")).stderr).toContain("thaw it first");

    await succeeded(app.ns.slipway("thaw"));
    await app.expectSizes({ v1: 0, v2: 6 });
  });
});
