import { expect, test } from "@jest/globals";
import { useServers } from "@slipway/http/testing/servers";
import type { PrometheusMetric } from "@slipway/resources";
import type { MeasureRequest } from "../provider-kit/provider.ts";
import { firstMeasurement } from "../testing/request.ts";
import { type Handler, inTurn, reply, vector } from "../testing/server.ts";
import { prometheus } from "./prometheus.ts";

const serve = useServers();
const answer = (resultType: string, result: unknown, rest = {}) =>
  reply({ status: "success", data: { resultType, result }, ...rest });

async function measure(
  handler: Handler,
  config: PrometheusMetric = {},
  conditions?: MeasureRequest["conditions"],
) {
  const { url, requests } = await serve(handler);
  const settings = { address: url, query: 'up{a="b"}', ...config };
  const response = await prometheus.measure(settings, firstMeasurement(conditions), { env: {} });
  const request = requests.at(-1)!;
  return { response, request, form: Object.fromEntries(new URLSearchParams(request.body)) };
}

const series = (...values: string[]) => ({ values: values.map((value, time) => [time, value]) });

test.each<[string, Handler, string, string]>([
  ["a scalar", answer("scalar", [1, "1e-07"]), "result < 1", "0.0000001"],
  [
    "a vector, in reply order",
    vector("2", "+Inf", "-Inf"),
    "result[0] == 2 && result[1] > 2",
    "[2,+Inf,-Inf]",
  ],
  [
    "a matrix, series after series",
    answer("matrix", [series("1", "2"), series("3")]),
    "sum(result) == 6",
    "[1,2,3]",
  ],
  ["no series as an empty list", vector(), "len(result) == 0 || result[0] >= 0.95", "[]"],
  ["null as an empty list", answer("vector", null), "len(result) == 0", "[]"],
])("reads %s", async (_name, handler, successCondition, value) => {
  expect((await measure(handler, {}, { successCondition })).response).toEqual({ phase: "Successful", value });
});

test.each([
  ["result[0] >= 0.95", "", "Failed"],
  ["isNaN(result[0]) || result[0] >= 0.95", "", "Successful"],
  ["result[0] >= 0.95", "result[0] < 0.95", "Inconclusive"],
  ["", "result[0] < 0.95", "Inconclusive"],
])("on NaN, success %j with failure %j is %s", async (success, failure, phase) => {
  const { response } = await measure(
    vector("NaN"),
    {},
    { successCondition: success, failureCondition: failure },
  );
  expect(response).toMatchObject({ phase, value: "[NaN]" });
});

test("posts an instant query for the present, with its headers and credentials", async () => {
  const { request, form } = await measure(vector(), {
    headers: [{ key: "X-Scope-OrgID", value: "shop" }],
    authentication: { basicAuth: { username: "ann", password: "pw" }, oauth2: {}, sigv4: {} },
  });
  expect(request).toMatchObject({
    method: "POST",
    url: "/api/v1/query",
    headers: { "x-scope-orgid": "shop", authorization: `Basic ${btoa("ann:pw")}` },
  });
  expect(form["query"]).toBe('up{a="b"}');
  expect(Math.abs(Number(form["time"]) - Date.now() / 1000)).toBeLessThan(30);
});

test("posts a range query in seconds", async () => {
  const rangeQuery = { start: 'now() - duration("5m")', end: "now()", step: "1m30s" };
  const { request, form } = await measure(answer("matrix", []), { rangeQuery });
  expect([request.url, form["step"]]).toEqual(["/api/v1/query_range", "90"]);
  expect(Number(form["end"]) - Number(form["start"])).toBeCloseTo(300);
});

test("takes the address from the environment, keeping its path and parameters", async () => {
  const { url, requests } = await serve(vector());
  const env = { ARGO_ROLLOUTS_PROMETHEUS_ADDRESS: `${url}/prom/?tenant=a` };
  await prometheus.measure({ query: "up" }, firstMeasurement(), { env });
  expect(requests[0]?.url).toBe("/prom/api/v1/query?tenant=a");
});

test("uses a password in the environment's address, and keeps it out of messages", async () => {
  const { url, port, requests } = await serve((response) => response.destroy());
  const env = { ARGO_ROLLOUTS_PROMETHEUS_ADDRESS: `http://ann:pw@127.0.0.1:${port}` };
  await expect(prometheus.measure({}, firstMeasurement(), { env })).rejects.toThrow(
    `POST "${url}/api/v1/query": `,
  );
  expect(requests[0]?.headers.authorization).toBe(`Basic ${btoa("ann:pw")}`);
});

test("sends an OAuth2 token", async () => {
  const issuer = await serve(reply({ access_token: "t0ken" }));
  const oauth2 = { tokenUrl: issuer.url, clientId: "ci", clientSecret: "s" };
  const { request } = await measure(vector(), { authentication: { oauth2 } });
  expect(request.headers.authorization).toBe("Bearer t0ken");
});

test.each([403, 405, 501])("falls back to GET after a %d", async (status) => {
  const { request } = await measure(inTurn(reply("<html>", status), vector()), { query: "up" });
  expect(request).toMatchObject({
    method: "GET",
    url: expect.stringMatching(/^\/api\/v1\/query\?query=up&time=/),
  });
});

test("passes PromQL's own warnings on, and judges the reply", async () => {
  const warnings = [
    "PromQL info: not a counter",
    "PromQL warning: bad quantile",
    "3 more warning annotations omitted",
  ];
  const { response } = await measure(answer("scalar", [1, "1"], { warnings, isPartial: false }));
  expect(response).toMatchObject({
    phase: "Successful",
    metadata: { warnings: `"${warnings.join('", "')}"` },
  });
});

test("asks for a whole answer, except from a server that rejects the parameter", async () => {
  expect((await measure(vector("1"))).form["partial_response"]).toBe("false");

  const unknown = reply({ error: { code: 400, message: 'Unknown name "partial_response"' } }, 400);
  const { response, form } = await measure(inTurn(unknown, vector("1")));
  expect([response.phase, Object.keys(form)]).toEqual(["Successful", ["query", "time"]]);
});

test.each<[string, Handler]>([
  ["bad_data: parse error", reply({ status: "error", errorType: "bad_data", error: "parse error" }, 400)],
  ["received non 2xx response code: 502", reply("<html>", 502)],
  ["not a Prometheus result", reply("OK")],
  ["see data.result.0.value", answer("vector", [{ histogram: [1, {}] }])],
  ["see data.result.0.value.1", vector("")],
  ["Prometheus metric type not supported", answer("string", [1, "text"])],
])("rejects a reply with: %s", async (message, handler) => {
  await expect(measure(handler)).rejects.toThrow(message);
});

const range = { start: "now()", end: "now()", step: "1m" };
test.each<[string, PrometheusMetric]>([
  ["prometheus address is not configured", { address: "" }],
  ["prometheus address must start with http:// or https://", { address: "prometheus:9090" }],
  ["prometheus timeout should not be negative", { timeout: -1 }],
  ["no answer within 1000 ms", { timeout: 1 }],
  ["failed to parse rangeQuery.start as time: ", { rangeQuery: { ...range, start: "1" } }],
  ["failed to parse rangeQuery.end as time: ", { rangeQuery: { ...range, end: "" } }],
  ["failed to parse rangeQuery.step as duration: ", { rangeQuery: { ...range, step: "1d" } }],
  ["basic auth setup: password", { authentication: { basicAuth: { username: "ann" } } }],
  ["basic auth setup: username", { authentication: { basicAuth: { password: "pw" } } }],
])("fails with: %s", async (message, config) => {
  await expect(measure(() => {}, config)).rejects.toThrow(message);
});
