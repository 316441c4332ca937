import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { expect, test } from "@jest/globals";
import {
  AnalysisRun,
  type AnalysisRunSpec,
  INSTANCE_ID_LABEL,
  Job,
  type Metric,
  Secret,
} from "@slipway/resources";
import { describeWithSandbox, eventually, type Namespace, serveHttp, shared } from "../support/index.ts";

function start(namespace: Namespace, name: string, metrics: Metric[], rest: Partial<AnalysisRunSpec> = {}) {
  return namespace.create(AnalysisRun, { metadata: { name }, spec: { metrics, ...rest } });
}

async function expectPhase(namespace: Namespace, name: string, phase: string) {
  const { status } = await namespace.expectToReach(AnalysisRun, name, { status: { phase } });
  return { ...status!, result: status!.metricResults?.[0] };
}

function promql(query: string, successCondition: string, options = {}): Metric {
  const prometheus = { address: shared.env.PROMETHEUS_URL, query, ...options };
  return { name: "query", successCondition, provider: { prometheus } };
}

function jobMetric(annotations: Record<string, string>): Metric {
  const pod = { restartPolicy: "Never", containers: [{ name: "test", image: "smoke-tests:1" }] };
  const spec = { backoffLimit: 0, template: { metadata: { annotations }, spec: pod } };
  return { name: "smoke", provider: { job: { spec } } };
}

async function closedAddress() {
  const { url, server } = await serveHttp(() => {});
  await once(server.close(), "close");
  return url;
}

describeWithSandbox("AnalysisRuns", () => {
  test.concurrent("pass or fail by what Prometheus answers, and say so in Events and metrics", async () => {
    const namespace = await shared.namespace();
    await start(namespace, "good", [
      { ...promql("vector(0.99)", "result[0] >= 0.95"), count: 2, interval: "1s" },
    ]);
    await start(namespace, "bad", [promql("vector(0.5)", "result[0] >= 0.95")]);

    expect((await expectPhase(namespace, "good", "Successful")).result).toMatchObject({
      successful: 2,
      metadata: { ResolvedPrometheusQuery: "vector(0.99)" },
      measurements: [{ value: "[0.99]" }, { value: "[0.99]" }],
    });
    expect((await expectPhase(namespace, "bad", "Failed")).message).toBe(
      'Metric "query" assessed Failed due to failed (1) > failureLimit (0)',
    );
    await eventually(async () =>
      expect((await namespace.events("bad")).map(({ type, reason }) => `${type} ${reason}`)).toEqual([
        "Warning MetricFailed",
        "Warning AnalysisRunFailed",
      ]),
    );
    expect(await shared.metrics("analysis")).toContain(
      `analysis_run_info{namespace="${namespace.name}",name="bad",phase="Failed"} 1`,
    );
    // One write starts a run, and each measurement costs one more.
    await eventually(() => expect(namespace.writes()).toHaveLength(3 + 2));
  });

  test.concurrent("read each kind of answer that Prometheus gives", async () => {
    const namespace = await shared.namespace();
    const rangeQuery = { start: 'now() - duration("2m")', end: "now()", step: "1m" };
    const metrics = Object.entries({
      scalar: promql("scalar(vector(1e-7))", "result < 1"),
      range: promql("vector(2)", "all(result, # == 2)", { rangeQuery }),
      empty: promql("no_such_series", "len(result) == 0"),
      idle: promql("vector(0) / 0", "isNaN(result[0])"),
      broken: { ...promql("sum(", "true"), consecutiveErrorLimit: 0 },
    }).map(([name, metric]) => ({ ...metric, name }));
    await start(namespace, "shapes", metrics, { dryRun: [{ metricName: "broken" }] });

    const { metricResults } = await expectPhase(namespace, "shapes", "Successful");
    expect(metricResults?.map(({ measurements }) => measurements?.[0])).toMatchObject([
      { value: "0.0000001" },
      { value: "[2,2,2]" },
      { value: "[]" },
      { value: "[NaN]" },
      { phase: "Error", message: expect.stringMatching(/^bad_data: .*parse error/) },
    ]);
  });

  test.concurrent.each([
    ["no_such_series", { successCondition: "all(result, # < 0.05)" }, "Inconclusive", "len(result) == 0 ||"],
    ["no_such_series", { failureCondition: "any(result, # > 0.05)" }, "Inconclusive", "len(result) == 0 ||"],
    ["vector(0) / 0", { failureCondition: "result[0] > 0.05" }, "Inconclusive", "isNaN(result[0]) ||"],
    [
      "vector(1)",
      { successCondition: "result[0] < 1", count: 1, failureLimit: 1 },
      "Inconclusive",
      "no successful measurement",
    ],
    ["no_such_series", { successCondition: "len(result) == 0 || result[0] < 0.05" }, "Successful", ""],
  ])("need evidence to pass: %s with %j is %s", async (query, fields, phase, said) => {
    const namespace = await shared.namespace();
    await start(namespace, "gate", [{ ...promql(query, ""), ...fields }]);
    expect((await expectPhase(namespace, "gate", phase)).message ?? "").toContain(said);
  });

  test.concurrent("do not pass on the first of several series while another is bad", async () => {
    const namespace = await shared.namespace();
    const pods = (other: number) => `sort(vector(0) or label_replace(vector(${other}), "pod", "b", "", ""))`;
    for (const [name, other] of Object.entries({ good: 0.01, bad: 0.9 }))
      await start(namespace, name, [
        { ...promql(pods(other), "result[0] < 0.05"), consecutiveErrorLimit: 0 },
      ]);
    await expectPhase(namespace, "good", "Successful");
    expect((await expectPhase(namespace, "bad", "Error")).message).toContain(
      "another, at 0.9, would not pass",
    );
  });

  test.concurrent("never pass when Prometheus cannot be reached", async () => {
    const namespace = await shared.namespace();
    const metric = promql("up", "true", { address: await closedAddress() });
    await start(namespace, "blind", [{ ...metric, consecutiveErrorLimit: 1 }]);

    const refused = { phase: "Error", message: expect.stringContaining("ECONNREFUSED") };
    expect((await expectPhase(namespace, "blind", "Error")).result?.measurements).toMatchObject([
      refused,
      refused,
    ]);
  });

  test.concurrent("judge a web endpoint, while another hangs until its run is terminated", async () => {
    const namespace = await shared.namespace();
    const held: ServerResponse[] = [];
    const { url } = await serveHttp((request, response) => {
      if (request.url === "/hang") held.push(response);
      else response.end('{"data":{"healthy":true}}');
    });
    await start(namespace, "stuck", [
      { name: "web", provider: { web: { url: `${url}/hang`, timeoutSeconds: 300 } } },
    ]);
    await eventually(() => expect(held).toHaveLength(1));

    const web = { url, jsonPath: "{$.data}" };
    await start(namespace, "healthy", [
      { name: "web", successCondition: "result.healthy", provider: { web } },
    ]);
    const { result } = await expectPhase(namespace, "healthy", "Successful");
    expect(result?.measurements).toMatchObject([{ value: '{"healthy":true}' }]);

    await namespace.patch(AnalysisRun, "stuck", { spec: { terminate: true } });
    expect((await expectPhase(namespace, "stuck", "Inconclusive")).message).toContain("Run Terminated");
    await eventually(() => expect(held.map(({ destroyed }) => destroyed)).toEqual([true]));
  });

  test.concurrent.each([
    ["slipway/sim-exit-code", "0", "Successful"],
    ["slipway/sim-exit-code", "1", "Failed"],
    ["slipway/sim-waiting-reason", "ImagePullBackOff", "Inconclusive"],
  ])("follow a Job whose pod has %s: %s to %s", async (annotation, value, phase) => {
    const namespace = await shared.namespace();
    const { metadata } = await start(namespace, "smoke", [jobMetric({ [annotation]: value })]);

    const { result } = await expectPhase(namespace, "smoke", phase);
    const name = `${metadata.uid}.smoke.1`;
    expect(result?.measurements).toMatchObject([{ phase, metadata: { "job-name": name } }]);
    expect(await namespace.list(Job)).toMatchObject([
      { metadata: { name, ownerReferences: [{ uid: metadata.uid }] } },
    ]);
  });

  test.concurrent("delete their Job when they are terminated", async () => {
    const namespace = await shared.namespace();
    await start(namespace, "smoke", [jobMetric({ "slipway/sim-waiting-reason": "ContainerCreating" })]);
    await eventually(async () => expect(await namespace.list(Job)).toHaveLength(1));

    await namespace.patch(AnalysisRun, "smoke", { spec: { terminate: true } });
    expect((await expectPhase(namespace, "smoke", "Inconclusive")).result?.message).toBe("Metric Terminated");
    await eventually(async () => expect(await namespace.list(Job)).toEqual([]));
  });

  test.concurrent("send a Secret's value, and show it nowhere", async () => {
    const namespace = await shared.namespace();
    const token = "correct-horse-battery";
    await namespace.create(Secret, { metadata: { name: "api" }, stringData: { token } });
    const received: unknown[] = [];
    const { url } = await serveHttp(({ headers }, response) => {
      received.push(headers.authorization);
      response.end(headers.authorization);
    });
    const headers = [{ key: "Authorization", value: "Bearer {{ args.token }}" }];
    const closed = `${await closedAddress()}/{{args.token}}`;
    const metrics = [
      { name: "echo", provider: { web: { url, headers } } },
      promql('up{key="{{args.token}}"}', "len(result) == 0"),
      { name: "refused", consecutiveErrorLimit: 0, provider: { web: { url: closed } } },
    ];
    const args = [{ name: "token", valueFrom: { secretKeyRef: { name: "api", key: "token" } } }];
    await start(namespace, "private", metrics, { args, dryRun: [{ metricName: "refused" }] });

    expect((await expectPhase(namespace, "private", "Successful")).metricResults).toMatchObject([
      { measurements: [{ value: "Bearer *****" }] },
      { metadata: { ResolvedPrometheusQuery: 'up{key="*****"}' } },
      { measurements: [{ message: expect.stringContaining("/*****") }] },
    ]);
    expect(received).toEqual([`Bearer ${token}`]);
    await eventually(async () => expect(await namespace.events("private")).toHaveLength(4));
    const shown = [
      await namespace.get(AnalysisRun, "private"),
      await namespace.events("private"),
      shared.log("analysis"),
    ];
    expect(JSON.stringify(shown)).not.toContain(token);
  });

  test.concurrent("go on beside an invalid run, and leave another controller's alone", async () => {
    const namespace = await shared.namespace();
    const metric = promql("vector(1)", "result[0] == 1");
    await namespace.create(AnalysisRun, {
      metadata: { name: "foreign", labels: { [INSTANCE_ID_LABEL]: "another" } },
      spec: { metrics: [metric] },
    });
    await start(namespace, "invalid", [{ ...metric, count: 3 }]);
    await start(namespace, "good", [metric]);

    expect(await expectPhase(namespace, "invalid", "Error")).toMatchObject({
      message: "Analysis spec invalid: metrics[0]: interval must be specified when count > 1",
      completedAt: expect.any(String),
    });
    await expectPhase(namespace, "good", "Successful");
    expect((await namespace.get(AnalysisRun, "foreign"))?.status).toBeUndefined();
  });

  test.concurrent("are deleted when their time to live has passed", async () => {
    const namespace = await shared.namespace();
    const ttlStrategy = { secondsAfterSuccess: 2 };
    await start(namespace, "passed", [promql("vector(1)", "true")], { ttlStrategy });
    await start(namespace, "failed", [promql("vector(1)", "false")], { ttlStrategy });

    await eventually(async () =>
      expect(await namespace.list(AnalysisRun)).toMatchObject([{ status: { phase: "Failed" } }]),
    );
  });
});
