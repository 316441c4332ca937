import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { afterEach, describe, expect, jest, test } from "@jest/globals";
import { useServers } from "@slipway/http/testing/servers";
import { AnalysisRun, type Metric, Secret } from "@slipway/resources";
import { at, jobMetric, metric, T0 } from "./testing/builders.ts";
import { Harness } from "./testing/harness.ts";
import { errorReply } from "./testing/memory-api.ts";
import { closedAddress, type Handler, inTurn, reply, vector } from "./testing/server.ts";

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
  const harness = new Harness({ metrics: [(await querying(vector())).metric] });
  await harness.finish();

  const message =
    'could not evaluate successCondition "result[0] >= 0.95": metric result is nil or empty: no data returned from the metric provider';
  expect(harness.result?.measurements).toEqual(
    [0, 10, 20, 30, 40].map((time) => ({
      phase: "Error",
      message,
      startedAt: at(time),
      finishedAt: at(time),
    })),
  );
  expect([harness.result?.error, harness.result?.count, harness.run.status?.phase]).toEqual([
    5,
    undefined,
    "Error",
  ]);
  expect(harness.run.status?.message).toMatch(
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
  const harness = new Harness({ metrics: [metric], args });
  await harness.finish();

  expect(harness.result).toMatchObject({
    successful: 2,
    failed: 1,
    metadata: { ResolvedPrometheusQuery: "rate" },
  });
  expect(harness.result?.measurements?.map(({ startedAt }) => startedAt)).toEqual([at(0), at(2), at(4)]);
  expect(harness.run).toMatchObject({ spec: { metrics: [metric] }, status: { phase: "Successful" } });
});

test.each<[Metric["provider"], string]>([
  [{ wavefront: {} }, "wavefront"],
  [{ skywalking: {} }, "skywalking"],
  [{ kayenta: {} }, "kayenta"],
  [{ plugin: { "acme/probe": {} } }, "plugin acme/probe"],
])("never passes a provider that it lacks: %j", async (provider, name) => {
  const harness = new Harness({ metrics: [metric({ provider })] });
  await harness.finish();
  expect(harness.result).toMatchObject({
    phase: "Error",
    message: expect.stringContaining(
      `provider ${name} is not supported; Slipway supports prometheus, web, job`,
    ),
  });
});

test("leaves alone a run that is another controller's, or being deleted", async () => {
  const harness = new Harness({});
  harness.handled = false;
  await harness.pass();
  harness.handled = true;
  harness.api.apply(AnalysisRun, harness.ref, { metadata: { deletionTimestamp: at(0) } });
  await harness.pass();
  expect(harness.run.status).toBeUndefined();
});

test("a newly gained run is read again before a Job is made for it", async () => {
  const harness = new Harness({ metrics: [jobMetric()] });
  const { cluster, run: outdated } = harness;
  // The last owner ended the run, and the cache has not heard yet.
  harness.api.apply(AnalysisRun, harness.ref, { status: { phase: "Failed" } });
  const cached = jest.spyOn(cluster, "get").mockResolvedValue(outdated);
  jest.spyOn(cluster, "refresh").mockImplementation(async () => cached.mockRestore());

  expect(await harness.pass({ justGained: true })).toMatchObject({ wrote: false });
  expect([harness.run.status, harness.jobs]).toEqual([{ phase: "Failed" }, []]);
});

test("writes nothing to a completed run, and deletes it on time", async () => {
  const harness = new Harness({ metrics: [], ttlStrategy: { secondsAfterCompletion: 60 } });
  await harness.finish();
  const { version } = harness.api;
  await harness.until(() => harness.run === undefined);
  expect([harness.api.version, harness.now]).toEqual([version, T0 + 60_001]);
});

describe("a measurement that was taken", () => {
  async function answered(handler: Handler, fields?: Partial<Metric>) {
    const { metric, requests } = await querying(handler, fields);
    const harness = new Harness({ metrics: [metric] });
    await Promise.all([harness.woken(), harness.pass()]);
    return { harness, requests };
  }

  test("survives a conflict with termination, and gets its Events only once it is stored", async () => {
    const { harness, requests } = await answered(vector("0"));
    harness.api.failOnce(/^PATCH/, (proceed) => {
      harness.terminate();
      return proceed();
    });
    await expect(harness.pass()).rejects.toThrow("Conflict");
    expect(harness.events).toEqual([]);

    await harness.pass();
    expect([harness.run.status?.phase, harness.result?.failed, requests.length]).toEqual(["Failed", 1, 1]);
    expect(harness.events.map(({ reason }) => reason)).toEqual(["MetricFailed", "AnalysisRunFailed"]);
  });

  test("counts once when the reply to its write is lost", async () => {
    const { harness } = await answered(vector("1"), { interval: "1m" });
    harness.api.failOnce(/^PATCH/, (proceed) => {
      proceed();
      return errorReply(504, "Timeout");
    });
    await expect(harness.pass()).rejects.toThrow("Timeout");
    expect(await harness.pass()).toEqual({ wakeAt: T0 + 60_000, wrote: false });
    expect(harness.result?.count).toBe(1);
  });

  test("is not given to a new run of the same name", async () => {
    const { harness, requests } = await answered(inTurn(vector("1"), vector("0")));
    harness.api.apply(AnalysisRun, harness.ref, { metadata: { uid: "another" }, status: null });
    await harness.finish();
    expect([harness.run.status?.phase, requests.length]).toEqual(["Failed", 2]);
  });
});

describe("a provider that hangs", () => {
  test("holds up neither the other metrics nor termination, and is disconnected", async () => {
    const { handler, held } = hanging();
    const [quick, slow] = [await querying(vector("1")), await querying(handler, { name: "slow" })];
    const harness = new Harness({ metrics: [quick.metric, slow.metric] });
    await harness.until(() => harness.result?.phase === "Successful");

    const closed = once(await held, "close");
    harness.terminate();
    await harness.pass();
    expect(harness.run.status).toMatchObject({
      phase: "Inconclusive",
      message: 'Run Terminated before metric "slow" was measured',
    });
    await harness.pass();
    await closed;
    expect(slow.requests).toHaveLength(1);
  });

  test("leaves no Error behind when the Lease is lost", async () => {
    const { handler, held } = hanging();
    const harness = new Harness({ metrics: [(await querying(inTurn(handler, vector("1")))).metric] });
    await harness.pass();
    const closed = once(await held, "close");
    harness.changeOwner();
    await closed;
    await harness.finish();
    expect(harness.result?.measurements?.map(({ phase }) => phase)).toEqual(["Successful"]);
  });
});

test("a quick Inconclusive does not hide a Failed that was asked for with it", async () => {
  const unsure = await querying(vector("0"), { name: "unsure", failureCondition: "false" });
  const failing = await querying((...call) => void setTimeout(() => vector("0")(...call), 100));
  const harness = new Harness({ metrics: [unsure.metric, failing.metric] });
  await harness.finish();
  expect(harness.run.status?.phase).toBe("Failed");
});

describe("an arg from a Secret", () => {
  const TOKEN = "hunter2/+&=";
  const args = [{ name: "token", valueFrom: { secretKeyRef: { name: "api", key: "token" } } }];

  function harnessWithSecret(metrics: Metric[], namespace = "shop", key = "token") {
    const harness = new Harness({ metrics, args });
    harness.api.apply(Secret, { namespace, name: "api" }, { data: { [key]: btoa(TOKEN) } });
    return harness;
  }

  const everythingShown = ({ run, events, logged }: Harness) => JSON.stringify([run, events, logged]);

  test("reaches every request, and is hidden when it is echoed", async () => {
    const { url, requests } = await serve((response, { headers }) =>
      response.end(JSON.stringify(headers.authorization)),
    );
    const web = { url, headers: [{ key: "Authorization", value: "Bearer {{ args.token }}" }] };
    const harness = harnessWithSecret([metric({ count: 3, interval: "2s", provider: { web } })]);
    await harness.finish();

    expect(requests.map(({ headers }) => headers.authorization)).toEqual(Array(3).fill(`Bearer ${TOKEN}`));
    expect(harness.result?.measurements?.[0]?.value).toBe('"Bearer *****"');
    expect(everythingShown(harness)).not.toContain("hunter2");
  });

  test("is hidden in the URL of a refused connection", async () => {
    const url = `${await closedAddress()}/?key={{args.token}}`;
    const harness = harnessWithSecret([metric({ provider: { web: { url } } })]);
    await harness.finish();
    expect(harness.run.status?.message).toContain('/?key=*****": connect ECONNREFUSED');
    expect(everythingShown(harness)).not.toContain("hunter2");
  });

  test("is hidden in a query, and stays out of a metric's name", async () => {
    const prometheus = { address: (await serve(reply("", 500))).url, query: 'up{key="{{args.token}}"}' };
    const harness = harnessWithSecret([metric({ name: "up {{args.token}}", provider: { prometheus } })]);
    await harness.finish();
    expect(harness.result?.metadata).toEqual({ ResolvedPrometheusQuery: 'up{key="*****"}' });
    expect(everythingShown(harness)).not.toContain("hunter2");
  });

  test.each([
    ["is in another namespace", "other", "token", 'secrets "api" not found'],
    ["lacks the key", "shop", "other", "key 'token' does not exist in secret 'api'"],
  ])("ends the run if the Secret %s", async (_name, namespace, key, why) => {
    const harness = harnessWithSecret([metric()], namespace, key);
    await harness.pass();
    expect(harness.run.status).toMatchObject({
      phase: "Error",
      message: `Unable to resolve metric arguments: ${why}`,
      completedAt: at(0),
    });
  });

  test("is read again after a transient error, but not after a rejection", async () => {
    const harness = harnessWithSecret([metric()]);
    harness.api.failOnce(/secrets/, () => errorReply(503, "ServiceUnavailable"));
    await expect(harness.pass()).rejects.toThrow("ServiceUnavailable");
    expect(harness.run.status).toBeUndefined();

    harness.api.failOnce(/secrets/, () => errorReply(403, "Forbidden"));
    await harness.pass();
    expect(harness.run.status?.message).toBe("Unable to resolve metric arguments: Forbidden");
  });
});

test("exports a run's series for as long as the run exists", async () => {
  const harness = new Harness({ metrics: [(await querying(vector("0"))).metric] });
  // The harness has no bus, so only a write puts the run in the cache.
  await harness.cluster.patch(AnalysisRun, harness.run, { metadata: { labels: { seen: "yes" } } });
  harness.api.failOnce(/^PATCH/, () => errorReply(500));
  await harness.pass().catch(() => {});
  await harness.finish();

  const run = 'namespace="shop",name="check"';
  expect((await harness.metrics.metrics()).split("\n")).toEqual(
    expect.arrayContaining([
      `analysis_run_info{${run},phase="Failed"} 1`,
      `analysis_run_phase{${run},phase="Running"} 0`,
      `analysis_run_metric_type{${run},metric="rate",type="Prometheus"} 1`,
      `analysis_run_metric_phase{${run},metric="rate",type="Prometheus",dry_run="false",phase="Failed"} 1`,
      `analysis_run_reconcile_count{${run}} 3`,
      `analysis_run_reconcile_error{${run}} 1`,
    ]),
  );

  await harness.cluster.delete(AnalysisRun, harness.run);
  await harness.pass();
  expect(await harness.metrics.metrics()).not.toContain(run);
});

describe("a status that cannot be stored", () => {
  const TOO_LARGE = errorReply(500, "", "etcdserver: request is too large");
  const refuse = (harness, times, answer = TOO_LARGE) => {
    for (let count = 0; count < times; count++) harness.api.failOnce(/^PATCH/, () => answer);
  };
  const reasons = (harness) => harness.events.map(({ reason }) => reason);

  /** A run with one stored measurement, and a second that waits to be stored. */
  async function withReport(handler = vector("1")) {
    const harness = new Harness({ metrics: [(await querying(handler, { interval: "1s" })).metric] });
    await harness.until(() => harness.result?.count === 1);
    harness.now += 1000;
    await Promise.all([harness.woken(), harness.pass()]);
    return harness;
  }

  test.each([
    [1, TOO_LARGE, 1],
    [1, errorReply(422, "Invalid", "denied by a policy"), 1],
    [2, errorReply(413, "RequestEntityTooLarge"), undefined],
  ])("ends the run in Error after %i refusals, with an Event", async (times, answer, count) => {
    const harness = await withReport();
    refuse(harness, times, answer);
    await harness.pass();
    const message = `The API server refused to store the run's results: ${answer[1].message}`;
    expect(harness.run.status).toMatchObject({ phase: "Error", message, completedAt: at(1) });
    expect(harness.result?.count).toBe(count);
    expect(harness.events).toMatchObject([{ type: "Warning", message }, { reason: "AnalysisRunError" }]);
  });

  test("holds the gates while even an Error is refused, and warns once", async () => {
    const harness = await withReport();
    expect(harness.backlog.isBehind(harness.run)).toBe(false);
    refuse(harness, 6);
    for (const _ of [1, 2]) await expect(harness.pass()).rejects.toThrow("refused to store");
    expect([harness.backlog.isBehind(harness.run), reasons(harness)]).toEqual([true, ["StatusRefused"]]);
  });

  test("holds the gates through an outage, and then loses nothing", async () => {
    const harness = await withReport();
    refuse(harness, 1, errorReply(500, "InternalError", "failed calling webhook"));
    await expect(harness.pass()).rejects.toThrow("webhook");
    expect(harness.backlog.isBehind(harness.run)).toBe(true);
    await harness.pass();
    expect([harness.backlog.isBehind(harness.run), harness.result.count, reasons(harness)]).toEqual([
      false,
      2,
      [],
    ]);
  });

  test("holds the gates while a failure waits for its write", async () => {
    const harness = await withReport(inTurn(vector("1"), vector("0")));
    expect([harness.backlog.isBehind(harness.run), harness.run.status.phase]).toEqual([true, "Running"]);
  });

  test("holds the gates after a change of owner, until what was due has been measured again", async () => {
    const harness = await withReport();
    harness.changeOwner();
    expect(harness.backlog.isBehind(harness.run)).toBe(true);
    await Promise.all([harness.woken(), harness.pass()]);
    expect(harness.backlog.isBehind(harness.run)).toBe(true);
    await harness.pass();
    expect([harness.backlog.isBehind(harness.run), harness.result.count]).toEqual([false, 2]);
  });

  test("holds them also if the new owner's first pass fails", async () => {
    const harness = await withReport();
    harness.changeOwner();
    harness.api.failOnce(/^GET/, () => errorReply(503, "ServiceUnavailable"));
    await expect(harness.pass()).rejects.toThrow("ServiceUnavailable");
    await Promise.all([harness.woken(), harness.pass()]);
    expect([harness.backlog.isBehind(harness.run), harness.result.count]).toEqual([true, 1]);
  });

  test("holds them until the slowest metric has been measured again", async () => {
    const slow = await querying(hanging().handler, { name: "slow" });
    const harness = new Harness({ metrics: [(await querying(vector("1"))).metric, slow.metric] });
    await harness.pass();
    harness.changeOwner();
    await harness.until(() => harness.result?.count === 1);
    expect(harness.backlog.isBehind(harness.run)).toBe(true);
    harness.changeOwner();
  });

  test("holds a gate that read the run just before its verdict was stored", async () => {
    const harness = await withReport(inTurn(vector("1"), vector("0")));
    const read = harness.run;
    await harness.pass();
    expect([harness.run.status.phase, harness.backlog.isBehind(read)]).toEqual(["Failed", true]);
  });
});

describe("masks what is derived from a secret:", () => {
  const SECRET = `s3"cr\\et/${"0123456789".repeat(20)}`;
  const echo = (response, { headers }) => response.end(`got ${headers.authorization} ${headers["x-key"]}`);

  async function shownBy(fields, secret = SECRET) {
    const args = [{ name: "key", valueFrom: { secretKeyRef: { name: "api", key: "key" } } }];
    const harness = new Harness({ args, metrics: [metric({ consecutiveErrorLimit: 0, ...fields })] });
    harness.api.apply(Secret, { namespace: "shop", name: "api" }, { data: { key: btoa(secret) } });
    await harness.finish();
    expect(JSON.stringify([harness.run.status, harness.events, harness.logged])).not.toMatch(
      /s3\\*"cr|01234/,
    );
    return harness.result.measurements[0];
  }
  const headers = [{ key: "x-key", value: "{{args.key}}" }];

  test("the start of a long one in a condition's error", async () => {
    const web = { url: (await serve(echo)).url, headers };
    const { message } = await shownBy({ successCondition: "asInt(result) > 0", provider: { web } });
    expect(message).toMatch(/not an int: "got undefined \*{5}"$/);
  });

  test("one that straddles the end of a stored value, escaped twice", async () => {
    const padded = (response, request) =>
      response.end(
        JSON.stringify([`${"x".repeat(8150)}${JSON.stringify(request.headers["x-key"])}`, "y".repeat(9000)]),
      );
    const { value } = await shownBy({ provider: { web: { url: (await serve(padded)).url, headers } } });
    expect(value).toMatch(/x\\"\*{5}…$/);
  });

  test("Basic credentials", async () => {
    const url = (await serve(echo)).url.replace("//", "//ann:{{args.key}}@");
    expect((await shownBy({ provider: { web: { url } } }, "pw")).value).toBe("got Basic ***** undefined");
  });

  test("credentials too large to mask are not sent", async () => {
    const { url, requests } = await serve(echo);
    const web = { url, headers: [{ key: "Authorization", value: `Bearer ${"<".repeat(70_000)}` }] };
    expect([(await shownBy({ provider: { web } })).message, requests]).toEqual([
      "the credentials of the request are larger than 64 KiB",
      [],
    ]);
  });

  test("an OAuth2 token", async () => {
    const tokenUrl = (await serve(reply('{"access_token":"granted-token"}'))).url;
    const authentication = { oauth2: { tokenUrl, clientId: "id", clientSecret: "{{args.key}}" } };
    const web = { url: (await serve(echo)).url, authentication };
    expect((await shownBy({ provider: { web } })).value).toBe("got Bearer ***** undefined");
  });
});
