import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { afterEach, describe, expect, jest, test } from "@jest/globals";
import { AnalysisRun, type Metric, Secret } from "@slipway/resources";
import { Bench } from "./testing/harness.ts";
import { at, metric, T0 } from "./testing/builders.ts";
import { refusal } from "./testing/memory-api.ts";
import { closedAddress, type Handler, inTurn, reply, vector } from "./testing/server.ts";
import { useServers } from "@slipway/http/testing/servers";

const serve = useServers();
afterEach(() => void jest.restoreAllMocks());

async function querying(handler: Handler, fields: Partial<Metric> = {}) {
  const { url: address, requests } = await serve(handler);
  const provider = { prometheus: { address, query: "rate" } };
  return { requests, metric: metric({ successCondition: "result[0] >= 0.95", provider, ...fields }) };
}

/** A provider that never answers, and the response that it holds open. */
function hanging(): { handler: Handler; held: Promise<ServerResponse> } {
  let handler!: Handler;
  const held = new Promise<ServerResponse>((resolve) => (handler = resolve));
  return { handler, held };
}

test("a query that never finds a series errs five times, 10 s apart", async () => {
  const bench = new Bench({ metrics: [(await querying(vector())).metric] });
  await bench.finish();

  const message =
    'could not evaluate successCondition "result[0] >= 0.95": metric result is nil or empty: no data returned from the metric provider';
  expect(bench.result?.measurements).toEqual(
    [0, 10, 20, 30, 40].map((time) => ({
      phase: "Error",
      message,
      startedAt: at(time),
      finishedAt: at(time),
    })),
  );
  expect([bench.result?.error, bench.result?.count, bench.run.status?.phase]).toEqual([
    5,
    undefined,
    "Error",
  ]);
  expect(bench.run.status?.message).toMatch(
    /^Metric "rate" assessed Error due to consecutiveErrors \(5\) > consecutiveErrorLimit \(4\)/,
  );
});

test("takes its schedule and limits from args, and leaves the spec alone", async () => {
  const { metric } = await querying(inTurn(vector("1"), vector("0"), vector("1")), {
    count: "{{args.runs}}",
    interval: "{{ args.every }}",
    failureLimit: "{{args.limit}}",
  });
  const args = Object.entries({ runs: "3", every: "2s", limit: "1" }).map(([name, value]) => ({
    name,
    value,
  }));
  const bench = new Bench({ metrics: [metric], args });
  await bench.finish();

  expect(bench.result).toMatchObject({
    successful: 2,
    failed: 1,
    metadata: { ResolvedPrometheusQuery: "rate" },
  });
  expect(bench.result?.measurements?.map(({ startedAt }) => startedAt)).toEqual([at(0), at(2), at(4)]);
  expect(bench.run).toMatchObject({ spec: { metrics: [metric] }, status: { phase: "Successful" } });
});

test.each<[Metric["provider"], string]>([
  [{ wavefront: {} }, "wavefront"],
  [{ skywalking: {} }, "skywalking"],
  [{ kayenta: {} }, "kayenta"],
  [{ plugin: { "acme/probe": {} } }, "plugin acme/probe"],
])("never passes a provider that it lacks: %j", async (provider, name) => {
  const bench = new Bench({ metrics: [metric({ provider })] });
  await bench.finish();
  expect(bench.result).toMatchObject({
    phase: "Error",
    message: expect.stringContaining(
      `provider ${name} is not supported; Slipway supports prometheus, web, job`,
    ),
  });
});

test("leaves alone a run that is another controller's, or being deleted", async () => {
  const bench = new Bench({});
  bench.handled = false;
  await bench.pass();
  bench.handled = true;
  bench.api.apply(AnalysisRun, bench.ref, { metadata: { deletionTimestamp: at(0) } });
  await bench.pass();
  expect(bench.run.status).toBeUndefined();
});

test("writes nothing to a completed run, and deletes it on time", async () => {
  const bench = new Bench({ metrics: [], ttlStrategy: { secondsAfterCompletion: 60 } });
  await bench.finish();
  const { version } = bench.api;
  await bench.until(() => bench.run === undefined);
  expect([bench.api.version, bench.now]).toEqual([version, T0 + 60_001]);
});

describe("a measurement that was taken", () => {
  async function answered(handler: Handler, fields?: Partial<Metric>) {
    const { metric, requests } = await querying(handler, fields);
    const bench = new Bench({ metrics: [metric] });
    await Promise.all([bench.woken(), bench.pass()]);
    return { bench, requests };
  }

  test("survives a conflict with termination, and is told of only once it is stored", async () => {
    const { bench, requests } = await answered(vector("0"));
    bench.api.failOnce(/^PATCH/, (proceed) => {
      bench.terminate();
      return proceed();
    });
    await expect(bench.pass()).rejects.toThrow("Conflict");
    expect(bench.notices).toEqual([]);

    await bench.pass();
    expect([bench.run.status?.phase, bench.result?.failed, requests.length]).toEqual(["Failed", 1, 1]);
    expect(bench.notices.map(({ reason }) => reason)).toEqual(["MetricFailed", "AnalysisRunFailed"]);
  });

  test("counts once when the reply to its write is lost", async () => {
    const { bench } = await answered(vector("1"), { interval: "1m" });
    bench.api.failOnce(/^PATCH/, (proceed) => {
      proceed();
      return refusal(504, "Timeout");
    });
    await expect(bench.pass()).rejects.toThrow("Timeout");
    expect(await bench.pass()).toEqual({ wakeAt: T0 + 60_000, wrote: false });
    expect(bench.result?.count).toBe(1);
  });

  test("is not given to a new run of the same name", async () => {
    const { bench, requests } = await answered(inTurn(vector("1"), vector("0")));
    bench.api.apply(AnalysisRun, bench.ref, { metadata: { uid: "another" }, status: null });
    await bench.finish();
    expect([bench.run.status?.phase, requests.length]).toEqual(["Failed", 2]);
  });
});

describe("a provider that hangs", () => {
  test("holds up neither the other metrics nor termination, and is hung up on", async () => {
    const { handler, held } = hanging();
    const [quick, slow] = [await querying(vector("1")), await querying(handler, { name: "slow" })];
    const bench = new Bench({ metrics: [quick.metric, slow.metric] });
    await bench.until(() => bench.result?.phase === "Successful");

    const closed = once(await held, "close");
    bench.terminate();
    await bench.pass();
    expect(bench.run.status).toMatchObject({
      phase: "Inconclusive",
      message: 'Run Terminated before metric "slow" was measured',
    });
    await bench.pass();
    await closed;
    expect(slow.requests).toHaveLength(1);
  });

  test("leaves no Error behind when the Lease is lost", async () => {
    const { handler, held } = hanging();
    const bench = new Bench({ metrics: [(await querying(inTurn(handler, vector("1")))).metric] });
    await bench.pass();
    const closed = once(await held, "close");
    bench.changeOwner();
    await closed;
    await bench.finish();
    expect(bench.result?.measurements?.map(({ phase }) => phase)).toEqual(["Successful"]);
  });
});

test("a quick Inconclusive does not hide a Failed that was asked for with it", async () => {
  const unsure = await querying(vector("0"), { name: "unsure", failureCondition: "false" });
  const failing = await querying((...call) => void setTimeout(() => vector("0")(...call), 100));
  const bench = new Bench({ metrics: [unsure.metric, failing.metric] });
  await bench.finish();
  expect(bench.run.status?.phase).toBe("Failed");
});

describe("an arg from a Secret", () => {
  const TOKEN = "hunter2/+&=";
  const args = [{ name: "token", valueFrom: { secretKeyRef: { name: "api", key: "token" } } }];

  function benchWithSecret(metrics: Metric[], namespace = "shop", key = "token") {
    const bench = new Bench({ metrics, args });
    bench.api.apply(Secret, { namespace, name: "api" }, { data: { [key]: btoa(TOKEN) } });
    return bench;
  }

  const everythingShown = ({ run, notices, logged }: Bench) => JSON.stringify([run, notices, logged]);

  test("reaches every request, and is hidden when it is echoed", async () => {
    const { url, requests } = await serve((response, { headers }) =>
      response.end(JSON.stringify(headers.authorization)),
    );
    const web = { url, headers: [{ key: "Authorization", value: "Bearer {{ args.token }}" }] };
    const bench = benchWithSecret([metric({ count: 3, interval: "2s", provider: { web } })]);
    await bench.finish();

    expect(requests.map(({ headers }) => headers.authorization)).toEqual(Array(3).fill(`Bearer ${TOKEN}`));
    expect(bench.result?.measurements?.[0]?.value).toBe('"Bearer *****"');
    expect(everythingShown(bench)).not.toContain("hunter2");
  });

  test("is hidden in the URL of a refused connection", async () => {
    const url = `${await closedAddress()}/?key={{args.token}}`;
    const bench = benchWithSecret([metric({ provider: { web: { url } } })]);
    await bench.finish();
    expect(bench.run.status?.message).toContain('/?key=*****": connect ECONNREFUSED');
    expect(everythingShown(bench)).not.toContain("hunter2");
  });

  test("is hidden in a query, and stays out of a metric's name", async () => {
    const prometheus = { address: (await serve(reply("", 500))).url, query: 'up{key="{{args.token}}"}' };
    const bench = benchWithSecret([metric({ name: "up {{args.token}}", provider: { prometheus } })]);
    await bench.finish();
    expect(bench.result?.metadata).toEqual({ ResolvedPrometheusQuery: 'up{key="*****"}' });
    expect(everythingShown(bench)).not.toContain("hunter2");
  });

  test.each([
    ["is in another namespace", "other", "token", 'secrets "api" not found'],
    ["lacks the key", "shop", "other", "key 'token' does not exist in secret 'api'"],
  ])("ends the run if the Secret %s", async (_name, namespace, key, why) => {
    const bench = benchWithSecret([metric()], namespace, key);
    await bench.pass();
    expect(bench.run.status).toMatchObject({
      phase: "Error",
      message: `Unable to resolve metric arguments: ${why}`,
      completedAt: at(0),
    });
  });

  test("is read again after a passing failure, but not after a refusal", async () => {
    const bench = benchWithSecret([metric()]);
    bench.api.failOnce(/secrets/, () => refusal(503, "ServiceUnavailable"));
    await expect(bench.pass()).rejects.toThrow("ServiceUnavailable");
    expect(bench.run.status).toBeUndefined();

    bench.api.failOnce(/secrets/, () => refusal(403, "Forbidden"));
    await bench.pass();
    expect(bench.run.status?.message).toBe("Unable to resolve metric arguments: Forbidden");
  });
});

test("exports a run's series for as long as the run exists", async () => {
  const bench = new Bench({ metrics: [(await querying(vector("0"))).metric] });
  // The bench has no bus, so only a write puts the run in the cache.
  await bench.cluster.patch(AnalysisRun, bench.run, { metadata: { labels: { seen: "yes" } } });
  bench.api.failOnce(/^PATCH/, () => refusal(500));
  await bench.pass().catch(() => {});
  await bench.finish();

  const run = 'namespace="shop",name="check"';
  expect((await bench.metrics.metrics()).split("\n")).toEqual(
    expect.arrayContaining([
      `analysis_run_info{${run},phase="Failed"} 1`,
      `analysis_run_phase{${run},phase="Running"} 0`,
      `analysis_run_metric_type{${run},metric="rate",type="Prometheus"} 1`,
      `analysis_run_metric_phase{${run},metric="rate",type="Prometheus",dry_run="false",phase="Failed"} 1`,
      `analysis_run_reconcile_count{${run}} 3`,
      `analysis_run_reconcile_error{${run}} 1`,
    ]),
  );

  await bench.cluster.delete(AnalysisRun, bench.run);
  await bench.pass();
  expect(await bench.metrics.metrics()).not.toContain(run);
});
