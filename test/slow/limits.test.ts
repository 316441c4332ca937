import { setMaxListeners } from "node:events";
import { expect, test } from "@jest/globals";
import { RolloutServiceService } from "@slipway/api/analysis";
import { UpgradeServiceService } from "@slipway/api/ibu";
import { AnalysisRun, Rollout } from "@slipway/resources";
import { Status } from "nice-grpc";
import { accountWith } from "../support/accounts.ts";
import { connect } from "../support/grpc.ts";
import { App, describeWithSandbox, eventually, rolloutManifest, shared } from "../support/index.ts";

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const refusal = (details) => ({ code: Status.RESOURCE_EXHAUSTED, details: expect.stringContaining(details) });
const rolloutsAs = (token?) => connect(shared, token).client(RolloutServiceService);

describeWithSandbox("past a limit", () => {
  test("a Rollout with too many steps is invalid, and one at the limit works", async () => {
    const steps = (count) => ({ canary: { steps: times(count, () => ({ pause: {} })) } });
    const app = await App.deploy(shared, steps(1000), { replicas: 1 });
    await app.edit({ strategy: steps(1001) });
    await app.expectStatus({ message: expect.stringContaining("must have at most 1000 items") });
  });

  test("a run with too many metrics ends in Error, having measured none", async () => {
    const ns = await shared.namespace();
    const metrics = times(501, (index) => ({ name: `m${index}`, provider: { prometheus: { query: "up" } } }));
    await ns.create(AnalysisRun, { metadata: { name: "many" }, spec: { metrics } });
    const { status } = await ns.expectToReach(AnalysisRun, "many", { status: { phase: "Error" } });
    expect([status.message, status.metricResults ?? []]).toEqual([
      expect.stringContaining("at most 500 metrics"),
      [],
    ]);
  });

  test("an object that is too large is refused by the API server", async () => {
    const ns = await shared.namespace();
    const draft = rolloutManifest({ canary: {} }, { template: { padding: "x".repeat(4 << 20) } });
    await expect(ns.create(Rollout, draft)).rejects.toMatchObject({ status: 413 });
  });

  test("a gRPC message that is too large is refused", async () => {
    const asked = rolloutsAs().getRollout({ namespace: "default", name: "x".repeat(4 << 20) });
    await expect(asked).rejects.toMatchObject(refusal("larger than max"));
  });

  test("a user with too many streams is refused another, and others are not", async () => {
    const ns = await shared.namespace();
    const rollouts = rolloutsAs(await accountWith(ns, "watcher", ["watch"], ["rollouts.argoproj.io"]));
    const stop = new AbortController();
    setMaxListeners(0, stop.signal);
    const watch = (client) =>
      client.watchRollouts({ namespace: ns.name }, { signal: stop.signal })[Symbol.asyncIterator]().next();
    await Promise.all(times(500, () => watch(rollouts)));
    await expect(watch(rollouts)).rejects.toMatchObject(refusal("500 streams open"));
    expect((await watch(rolloutsAs())).done).toBe(false);
    stop.abort();
  });

  test("an address that sends a flood of bad tokens is refused, but not a user who is known", async () => {
    // At `ibu`, which no other test of this sandbox calls: they all come from the same address.
    const [admin, flood] = [undefined, "wrong"].map((token) =>
      connect(shared, token, "ibu").client(UpgradeServiceService),
    );
    const codeFor = (client) =>
      client.getUpgrade({}).then(
        () => Status.OK,
        ({ code }) => code,
      );
    const usual = await codeFor(admin);
    await eventually(async () => {
      const errors = await Promise.all(times(300, () => flood.getUpgrade({}).catch((error) => error)));
      expect(errors).toContainEqual(expect.objectContaining(refusal("too many tokens")));
    });
    expect(await codeFor(admin)).toBe(usual);
  });
});
