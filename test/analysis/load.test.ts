// Runs that are large or costly, with the real workers and the API server's real limits.
import { expect, test } from "@jest/globals";
import { AnalysisRun, AnalysisTemplate } from "@slipway/resources";
import { App, describeWithSandbox, eventually, serveHttp, shared } from "../support/index.ts";

const metricsOf = (count, url, fields = {}) =>
  Array.from({ length: count }, (_, index) => ({
    name: `m-${index}`,
    provider: { web: { url } },
    ...fields,
  }));

async function finished(spec) {
  const namespace = await shared.namespace();
  await namespace.create(AnalysisRun, { metadata: { name: "load" }, spec });
  const run = await namespace.expectToReach(AnalysisRun, "load", {
    status: { completedAt: expect.anything() },
  });
  return { ...run.status, namespace };
}

describeWithSandbox("under load", () => {
  test("a background run with 200 replies of 9 KB and one failure aborts its Rollout", async () => {
    const analysis = { templates: [{ templateName: "wide" }] };
    const app = await App.deploy(
      shared,
      { canary: { steps: [{ setWeight: 50 }, { pause: { duration: 1 } }] } },
      { replicas: 2 },
    );
    const { url } = await serveHttp((_request, response) => response.end("<b>".repeat(3000)));
    const metrics = metricsOf(201, url, { interval: "1s" }).with(200, {
      name: "bad",
      successCondition: "false",
      provider: { web: { url } },
    });
    await app.ns.create(AnalysisTemplate, { metadata: { name: "wide" }, spec: { metrics } });
    await app.edit({ strategy: { canary: { analysis } } });
    await app.release("v2");

    const status = await app.expectStatus({ phase: "Degraded", abort: true });
    expect(status.stableRS).toBe(await app.hash("v1"));
    expect(status.message).toContain('Metric "bad" assessed Failed');
  });

  test("replies of 3.7 MB are judged whole, and stored in part", async () => {
    const body = JSON.stringify(
      Array.from({ length: 78_000 }, (_, id) => ({ id, name: `item-${id}`, healthy: true })),
    );
    const { url } = await serveHttp((_request, response) => response.end(body));
    const { phase, metricResults } = await finished({
      metrics: metricsOf(5, url, { successCondition: "result[-1].id == 77999" }),
    });
    expect(phase).toBe("Successful");
    expect(metricResults.map(({ measurements }) => measurements[0].value.length)).toEqual(
      Array(5).fill(8193),
    );
  });

  test("each of 500 metrics can have a dryRun rule", async () => {
    const { url } = await serveHttp((_request, response) => response.end("false"));
    const metrics = metricsOf(500, url, { successCondition: "result == true" }).map((metric, index) =>
      index < 490 ? { ...metric, initialDelay: "1h" } : metric,
    );
    const namespace = await shared.namespace();
    const dryRun = metrics.map(({ name }) => ({ metricName: `^${name}$` }));
    await namespace.create(AnalysisRun, { metadata: { name: "load" }, spec: { metrics, dryRun } });
    await namespace.expectToReach(AnalysisRun, "load", {
      status: { phase: "Running", dryRunSummary: { count: 500, failed: 10 } },
    });
    await namespace.delete(AnalysisRun, "load");
  });

  test("another namespace's run ends while heavy conditions wait for their turns", async () => {
    let asked = 0;
    const body = JSON.stringify(Array.from({ length: 900 }, (_, index) => index));
    const { url } = await serveHttp((_request, response) => response.end(body, () => asked++));
    const heavy = await shared.namespace();
    const metrics = metricsOf(300, url, { successCondition: "all(result, all(result, # >= 0))" });
    await heavy.create(AnalysisRun, { metadata: { name: "load" }, spec: { metrics } });
    await eventually(() => expect(asked).toBe(300));

    expect((await finished({ metrics: metricsOf(1, url, { successCondition: "false" }) })).phase).toBe(
      "Failed",
    );
    expect((await heavy.get(AnalysisRun, "load")).status.phase).toBe("Running");
    await heavy.delete(AnalysisRun, "load");
  });

  test("a run whose results etcd refuses ends in Error, with an Event", async () => {
    const { url } = await serveHttp((_request, response) => response.end("true"));
    // A result repeats its metric's name, which cannot be cut.
    const metrics = metricsOf(1, url, { name: "n".repeat(900_000) });
    const { phase, message, namespace } = await finished({ metrics });
    expect([phase, message]).toEqual(["Error", expect.stringMatching(/refused to store.*too large/)]);
    await eventually(async () =>
      expect((await namespace.events("load")).map(({ reason }) => reason)).toContain("StatusRefused"),
    );
    await namespace.delete(AnalysisRun, "load");
  });
});
