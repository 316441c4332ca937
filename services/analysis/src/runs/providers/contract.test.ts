// Every provider, through each way in which a reply can look better than it is. The servers are stand-ins, which
// answer as each API's documentation does.
import { afterEach, describe, expect, jest, test } from "@jest/globals";
import { MetricProviderServiceService } from "@slipway/api/provider";
import { createServer } from "nice-grpc";
import { inTurn, redirect, reply, vector } from "../testing/server.ts";
import { inAws, measured, vendor } from "../testing/vendor.ts";
import { PROVIDERS } from "./index.ts";

afterEach(() => void jest.restoreAllMocks());

const CASES = ["healthy", "no data", "null points", "a partial reply", "an error in a 200", "several series"];

const FIRST_ONLY = "len(result) > 0 && result[0] > 0.05";

const passes = { phase: "Successful" };
const fails = { phase: "Failed" };
const inconclusive = (text = "no data") => ({
  phase: "Inconclusive",
  message: expect.stringContaining(text),
});
const errs = (text: string) => ({ phase: "Error", message: expect.stringContaining(text) });

/** Measures against an HTTP stand-in, whose address is also in each vendor's account. */
const overHttp = (providerAt) => async (handler, conditions) => {
  const { url } = await vendor(handler);
  const keys = { "api-key": "key-1", "app-key": "key-2", authToken: "key-3", "personal-api-key": "key-4" };
  const account = { ...keys, address: url, "base-url-nerdgraph": url, org: "shop", "account-id": "1" };
  const secrets = ["datadog", "influxdb", "newrelic"].map((name) => [`slipway-system/${name}`, account]);
  return measured({ ...conditions, provider: providerAt(url) }, Object.fromEntries(secrets));
};

const THANOS_WARNING = { warnings: ["receive series from Addr: store:10901: rpc error: code = Unavailable"] };
const scalar = (rest) =>
  reply({ status: "success", data: { resultType: "vector", result: [{ value: [1, "0"] }] }, ...rest });
const points = (...values) => values.map((value, time) => [time, value]);
const matrix = (...all) => {
  const result = all.map((values) => ({ values: points(...values.map(String)) }));
  return reply({ status: "success", data: { resultType: "matrix", result } });
};
const targets = (...all) =>
  reply(
    all.map((values, index) => ({ target: `pod-${index}`, datapoints: values.map((value) => [value, 1]) })),
  );
const timeseries = (...all) =>
  reply({
    status: "ok",
    series: all.map((values, index) => ({ scope: `pod:${index}`, pointlist: points(...values) })),
  });
const columns = (...all) => reply({ data: { attributes: { columns: all } } });
const numbers = (...values) => ({ type: "number", name: "q", values });
const groups = { type: "group", values: [["a"], ["b"]] };
const nrql = (results, rest = {}) => reply({ data: { actor: { account: { nrql: { results } } } }, ...rest });
const facets = (...rates) => nrql(rates.map((rate, index) => ({ facet: `pod-${index}`, rate })));
const search = (...all) =>
  reply({
    MetricDataResults: all.map((Values, index) => ({
      Id: "q0",
      Label: `pod-${index}`,
      StatusCode: "Complete",
      Values,
    })),
  });
const table = (...values) =>
  [
    "#datatype,string,long,double",
    ",result,table,_value",
    ...values.map((value) => `,,0,${value}`),
    "",
    "",
  ].join("\r\n");
const page = (StatusCode, all, rest = {}) =>
  reply({
    MetricDataResults: all.map((Values, index) => ({ Id: `q${index}`, StatusCode, Values })),
    ...rest,
  });

/** Answers the judge's range queries. `seriesOf` gives each series as its count in a block. */
const blocks =
  (seriesOf, rest = {}) =>
  (response, request, index) => {
    const { query, start, end, step } = Object.fromEntries(new URLSearchParams(request.body));
    const times = Array.from({ length: (+end - +start) / +step + 1 }, (_, block) => +start + block * +step);
    const result = seriesOf({ isCanary: query.includes("new"), isBad: query.includes("500") }).map(
      (countIn) => ({
        metric: {},
        values: times.map((time, block) => [time, String(countIn(block))]),
      }),
    );
    reply({ status: "success", data: { result }, ...rest })(response, request, index);
  };
const steady = ({ isBad }) => [() => (isBad ? 5 : 1000)];

async function overGrpc(resultJson, conditions) {
  const server = createServer();
  server.add(MetricProviderServiceService, {
    measure: async () => ({ resultJson, message: "", metadata: {} }),
  });
  const address = `127.0.0.1:${await server.listen("127.0.0.1:0")}`;
  const plugin = { "slipway/grpc": { address, plaintext: true } };
  return measured({ ...conditions, provider: { plugin } }).finally(() => server.forceShutdown());
}

// Each condition is the laxest of its kind: a lone failureCondition, which passes whatever it does not recognise.
// A row is a reply, what must become of it, and perhaps a condition of its own.
const CONTRACTS = [
  {
    provider: "prometheus",
    measure: overHttp((address) => ({ prometheus: { address, query: "q" } })),
    failureCondition: "any(result, # > 0.05)",
    healthy: [[vector("0"), passes]],
    "no data": [[vector(), inconclusive()]],
    "null points": [
      [vector("NaN"), inconclusive()],
      [vector("0.9", "NaN"), fails],
    ],
    "a partial reply": [
      [scalar(THANOS_WARNING), errs("store:10901")],
      [scalar({ isPartial: true }), errs("isPartial")],
    ],
    "an error in a 200": [
      [reply({ status: "error", errorType: "timeout", error: "too slow" }), errs("too slow")],
    ],
    "several series": [
      [vector("0", "0.9"), fails],
      [vector("0", "0.9"), errs("another, at 0.9"), FIRST_ONLY],
      [vector("0", "NaN", "0.01"), passes, FIRST_ONLY],
      [vector("0", "0.9"), passes, "result[0] > 0.05 || result[1] > 1"],
      [vector("0", "0.9"), errs("another, at 0.9"), "(get(result, 0) ?? 0) > 0.05"],
      [vector("0", "0.9"), errs("another, at 0.9"), "result != nil && result != [] && result[0] > 0.05"],
      [vector("0.9", "0"), errs("only the last, while another, at 0.9"), "result[-1] > 0.05"],
      [matrix([0, 0.9], [0, 0]), errs("another, at 0.9"), "last(result) > 0.05"],
      [matrix([0.9, 0], [0.9, 0]), passes, "last(result) > 0.05"],
    ],
  },
  {
    provider: "graphite",
    measure: overHttp((address) => ({ graphite: { address, query: "target=q" } })),
    failureCondition: "any(result, # > 0.05)",
    healthy: [[targets([0, null]), passes]],
    "no data": [[targets(), inconclusive()]],
    "null points": [
      [targets([null, null]), inconclusive()],
      [targets([0.9, null]), fails],
    ],
    "a partial reply": [
      [reply('[{"target": "q", "datapoints": [[0, 1]'), errs("not what Graphite documents")],
    ],
    "an error in a 200": [[reply({ error: "too slow" }), errs("not what Graphite documents")]],
    "several series": [[targets([0], [0.9]), errs("pod-0; pod-1")]],
  },
  {
    provider: "datadog",
    variant: "v1",
    measure: overHttp(() => ({ datadog: { query: "q" } })),
    failureCondition: "result in [0.9]",
    healthy: [[timeseries([0.9, 0]), passes]],
    "no data": [
      [timeseries(), inconclusive()],
      [timeseries([]), passes, "default(result, 0) > 0.05"],
    ],
    "null points": [
      [timeseries([0.9, 0.9, null]), { ...fails, value: "0.9" }],
      [timeseries([null]), inconclusive()],
    ],
    "a partial reply": [[reply({ series: [{ scope: "*" }] }), errs("pointlist")]],
    "an error in a 200": [
      [reply({ status: "error", error: "too slow", series: [] }), errs("too slow")],
      [reply({ errors: ["too slow"] }), errs("too slow")],
      [reply({ status: "error" }), errs("errors in your query")],
    ],
    "several series": [[timeseries([0], [0.9]), errs("pod:0; pod:1")]],
  },
  {
    provider: "datadog",
    variant: "v2",
    measure: overHttp(() => ({ datadog: { apiVersion: "v2", query: "q" } })),
    failureCondition: "0.9 in flatten([result])",
    healthy: [[columns(numbers(0)), passes]],
    "no data": [[columns(), inconclusive()]],
    "null points": [
      [columns(groups, numbers(null, null)), inconclusive()],
      [columns(groups, numbers(null, 0.9)), fails],
    ],
    "a partial reply": [
      [
        reply({ data: { attributes: { columns: [numbers(0)] } }, errors: "b timed out" }),
        errs("b timed out"),
      ],
    ],
    "an error in a 200": [[reply({ errors: "too slow" }), errs("too slow")]],
    "several series": [
      [columns(groups, numbers(0, 0.9)), fails],
      [columns(groups, numbers(0, 0.9)), errs("another, at 0.9"), FIRST_ONLY],
      [columns(groups, numbers(0, 0.9)), errs("another, at 0.9"), "default(result, [0])[0] > 0.05"],
      [columns(numbers(0, 0.9)), errs("2 series")],
      [columns(numbers(0), numbers(0.9)), errs("2 series")],
    ],
  },
  {
    provider: "newRelic",
    measure: overHttp(() => ({ newRelic: { query: "q" } })),
    failureCondition: "any(flatten([result]), .rate == 0.9)",
    healthy: [[nrql([{ rate: 0 }]), passes]],
    "no data": [
      [nrql([]), inconclusive()],
      [nrql([]), passes, "len(result) > 0 && result[0].rate > 0.05"],
    ],
    "null points": [[nrql([{ rate: null }]), inconclusive()]],
    "a partial reply": [
      [nrql([{ rate: 0 }], { errors: [{ message: "timed out" }] }), errs("timed out")],
      [nrql(null), errs("partial")],
    ],
    "an error in a 200": [[reply({ errors: [{ message: "too slow" }] }), errs("too slow")]],
    "several series": [
      [nrql([{ rate: 0 }, { rate: 0.9 }]), fails],
      [nrql([{ rate: 0 }, { rate: 0.9 }]), passes, "result[0].rate > 0.05"],
      [facets(0, 0.9, 0.01), errs('another, the facet "pod-1"'), "result[0].rate > 0.05"],
      [facets(0, null, 0.01), passes, "(result[0].rate ?? 0) > 0.05"],
    ],
  },
  {
    provider: "influxdb",
    measure: overHttp(() => ({ influxdb: { query: "q" } })),
    failureCondition: "any(result, # == 0.9)",
    healthy: [[reply(table(0)), passes]],
    "no data": [
      [reply("\r\n"), inconclusive()],
      [reply("\r\n"), passes, "len(result) > 0 && result[0] > 0.05"],
    ],
    "null points": [[reply(table("", "")), inconclusive()]],
    "a partial reply": [
      [
        reply(`${table(0)}#datatype,string,long\r\n,error,reference\r\n,out of memory,576\r\n`),
        errs("out of memory"),
      ],
      [reply(`${table(0).trim()}\r\n,,0`), errs("cut short")],
    ],
    "an error in a 200": [
      [reply("#datatype,string,long\r\n,error,reference\r\n,too slow,1\r\n"), errs("too slow")],
    ],
    "several series": [
      [reply(table(0) + table(0.9)), fails],
      [reply(table(0) + table(0.9)), errs("another, at 0.9"), FIRST_ONLY],
      [reply(`${table(0).trim()}\r\n,,1,0.9`), errs("another, at 0.9"), FIRST_ONLY],
      [reply(table(0, 0.9)), passes, FIRST_ONLY],
    ],
  },
  {
    provider: "cloudWatch",
    async measure(handler, conditions) {
      await inAws(handler);
      return measured({ ...conditions, provider: { cloudWatch: { metricDataQueries: [{ id: "q0" }] } } });
    },
    failureCondition: "any(result, any(.Values, # > 0.05))",
    healthy: [[page("Complete", [[0]]), passes]],
    "no data": [
      [page("Complete", []), inconclusive()],
      [page("Complete", [[]]), inconclusive()],
      [page("Complete", [[0], []]), inconclusive()],
    ],
    "null points": [[page("Complete", [["NaN"]]), inconclusive()]],
    "a partial reply": [
      [page("PartialData", [[0]]), errs("PartialData")],
      [inTurn(page("PartialData", [[0]], { NextToken: "2" }), page("Complete", [[0.9]])), fails],
      [page("PartialData", [[0]], { NextToken: "again" }), errs("more than 20 pages")],
      [page("Complete", [[0]], { Messages: [{ Code: "MaxMetricsExceeded" }] }), errs("MaxMetricsExceeded")],
    ],
    "an error in a 200": [
      [page("InternalError", [[0]]), errs("InternalError")],
      [page("Forbidden", [[]]), errs("Forbidden")],
      [
        inTurn(page("InternalError", [[]], { NextToken: "2" }), page("Complete", [[0]])),
        errs("InternalError"),
      ],
    ],
    "several series": [
      [page("Complete", [[0], [0.9]]), fails],
      [page("Complete", [[0], [0.9]]), passes, "any(result[0].Values, # > 0.05)"],
      [search([0], [0, 0.9, 0], [0.01]), errs('another, "pod-1"'), "any(result[0].Values, # > 0.05)"],
      [search([0], [], [0.01]), passes, "result[0].Values[0] > 0.05"],
    ],
  },
  {
    provider: "web",
    measure: overHttp((url) => ({ web: { url, jsonPath: "{$.series[*].rates}" } })),
    failureCondition: "any(result, # == 0.9)",
    healthy: [[reply({ series: [{ rates: [0] }] }), passes]],
    "no data": [
      [reply({ series: [{ rates: [] }] }), inconclusive()],
      [reply({ series: [] }), errs("no value")],
    ],
    "null points": [[reply({ series: [{ rates: [null] }] }), inconclusive()]],
    "a partial reply": [
      [reply({ series: [{ rates: [0] }] }, 206), errs("partial")],
      [reply('{"series": [{"rates": [0'), errs("not JSON")],
    ],
    "an error in a 200": [
      [reply({ error: "too slow" }), errs("Could not find JSONPath")],
      [reply("<html>Sign in</html>"), errs("not JSON"), 'result == "bad"'],
    ],
    "several series": [[reply({ series: [{ rates: [0] }, { rates: [0.9] }] }), errs("matches 2 values")]],
  },
  {
    provider: "slipway/grpc",
    measure: overGrpc,
    failureCondition: "any(flatten([result]), #?.rate == 0.9)",
    healthy: [['{"rate": 0}', passes]],
    "no data": [
      ["[]", inconclusive()],
      ["null", inconclusive()],
    ],
    "null points": [['{"rate": null}', inconclusive()]],
    "a partial reply": [['{"rate": 0', errs("not JSON")]],
    "an error in a 200": [['{"error": "too slow"}', inconclusive()]],
    "several series": [['[{"rate": 0}, {"rate": 0.9}]', fails]],
  },
  {
    provider: "slipway/judge",
    measure: overHttp((address) => {
      const errors = { counter: "requests_total", failed: 'code="500"' };
      return {
        plugin: {
          "slipway/judge": { address, canary: 'v="new"', baseline: 'v="old"', errors, duration: "5m" },
        },
      };
    }),
    healthy: [[blocks(steady, { warnings: ["PromQL info: metric might not be a counter"] }), passes]],
    "no data": [[blocks(() => []), inconclusive("too little traffic")]],
    "null points": [
      [
        blocks((asked) =>
          asked.isCanary ? [(block) => (block < 3 ? steady(asked)[0]() : NaN)] : steady(asked),
        ),
        inconclusive("in 3 of 10 blocks"),
      ],
    ],
    "a partial reply": [
      // Without the baseline's errors, a good canary would look worse than it.
      [
        blocks((asked) => (asked.isBad && !asked.isCanary ? [] : steady(asked)), THANOS_WARNING),
        errs("store:10901"),
      ],
      [blocks(steady, { isPartial: true }), errs("isPartial")],
    ],
    "an error in a 200": [[reply({ status: "error", error: "too slow" }), errs("too slow")]],
    "several series": [[blocks((asked) => [...steady(asked), () => (asked.isCanary ? 100 : 0)]), fails]],
  },
];

test("every provider that reads data has rows for every case", () => {
  const covered = CONTRACTS.filter((contract) => CASES.every((name) => contract[name]?.length > 0));
  expect(covered).toHaveLength(CONTRACTS.length);
  // A Job has no reply to read: it passes only by the condition Complete.
  expect(new Set([...covered.map(({ provider }) => provider), "job"])).toEqual(
    new Set(PROVIDERS.map(({ key }) => key)),
  );
});

describe.each(
  CONTRACTS.map((contract) => [`${contract.provider} ${contract.variant ?? ""}`.trim(), contract]),
)("%s", (_provider, contract) => {
  const rows = CASES.flatMap((name) => contract[name].map((row, index) => [name, index + 1, row]));
  test.each(rows)(
    "%s (%d)",
    async (_name, _index, [answer, expected, failureCondition = contract.failureCondition]) => {
      const measurement = await contract.measure(answer, { failureCondition });
      expect(measurement).toMatchObject(expected);
      expect(measurement.result.phase).toBe(expected.phase);
    },
  );
});

const LOGIN = '<!DOCTYPE html><form><input type="password"><input name="csrf" value="t0ken"></form>';

describe.each(CONTRACTS.filter((contract) => contract.measure !== overGrpc))(
  "$provider behind a login",
  (contract) => {
    test.each([
      ["that answers with its page", reply(LOGIN)],
      ["that refuses with its page", reply(LOGIN, 403)],
      ["that redirects to its page", inTurn(redirect(302, "/login?state=t0ken"), reply(LOGIN))],
    ])("%s", async (_name, handler) => {
      const repeated = (response, request) =>
        handler(response, request, Number(request.url.startsWith("/login")));
      const { shown, ...measurement } = await contract.measure(repeated, {
        failureCondition: contract.failureCondition,
      });
      expect(measurement).toMatchObject(errs("a login page"));
      expect(shown).not.toContain("t0ken");
    });
  },
);

test.each([
  [{}, passes],
  [{ successCondition: 'result contains "form"' }, passes],
  [{ successCondition: 'result == "OK"' }, { ...fails, message: expect.stringContaining("a login page") }],
  [{ successCondition: "result.ok" }, errs("a login page")],
  [{ failureCondition: 'result == "bad"' }, errs("a login page")],
])("a web metric with no jsonPath judges a login page by %j", async (conditions, expected) => {
  const measure = overHttp((url) => ({ web: { url } }));
  expect(await measure(reply(LOGIN), { successCondition: "", ...conditions })).toMatchObject(expected);
});

const BARE = "admin:hunter2@127.0.0.1:1";
const oauth2 = { tokenUrl: "localhost:1", clientId: "a", clientSecret: "b" };

test.each([
  ["prometheus address", { prometheus: { address: "127.0.0.1:1", query: "q" } }],
  ["graphite address", { graphite: { address: "127.0.0.1:1", query: "q" } }],
  ["web url", { web: { url: "localhost:1/health" } }],
  ["oauth2 tokenUrl", { web: { url: "http://127.0.0.1:1", authentication: { oauth2: oauth2 } } }],
  ["the address in secret 'datadog'", { datadog: { query: "q" } }],
  ["the address in secret 'influxdb'", { influxdb: { query: "q" } }],
  ["the base-url-nerdgraph in secret 'newrelic'", { newRelic: { query: "q" } }],
])("%s without a scheme is named", async (what, provider) => {
  const keys = { "api-key": "key-1", "app-key": "key-2", "account-id": "1" };
  const account = { ...keys, address: BARE, "base-url-nerdgraph": BARE };
  const secrets = ["datadog", "influxdb", "newrelic"].map((name) => [`slipway-system/${name}`, account]);
  const { message, shown } = await measured({ provider }, Object.fromEntries(secrets));
  expect(message).toBe(`${what} must start with http:// or https://`);
  expect(shown).not.toContain("hunter2");
});
