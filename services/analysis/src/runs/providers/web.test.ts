import { describe, expect, test } from "@jest/globals";
import { useServers } from "@slipway/http/testing/servers";
import type { WebMetric } from "@slipway/resources";
import { firstMeasurement } from "../testing/request.ts";
import { type Handler, inTurn, redirect, reply } from "../testing/server.ts";
import { web } from "./web.ts";

const serve = useServers();

async function measure(handler: Handler, config: Partial<WebMetric> = {}, successCondition?: string) {
  const { url, requests } = await serve(handler);
  const response = await web.measure({ url, ...config }, firstMeasurement({ successCondition }));
  return { response, request: requests[0] };
}

test.each<[string, unknown, string | undefined, string, string]>([
  ["the whole document by default", { ok: true, n: 2 }, undefined, "result.ok", '{"n":2,"ok":true}'],
  ["a typed match", { data: { rate: 0.99 } }, "{$.data.rate}", "result > 0.95", "0.99"],
  ["a list", { v: ["a", "b"] }, "{.v}", '"b" in result', '["a","b"]'],
  ["null", "null", undefined, "result == nil", "null"],
])("judges %s", async (_name, body, jsonPath, condition, value) => {
  const { response } = await measure(reply(body), { jsonPath }, condition);
  expect(response).toEqual({ phase: "Successful", value });
});

test.each([
  ["", "result == 'ready'", "Failed"],
  ["starting", "result == 'ready'", "Failed"],
  ["ready", "result == 'ready'", "Successful"],
  ["anything", "", "Successful"],
])("judges the body %j, which is not JSON, as a string: %j is %s", async (body, condition, phase) => {
  const { response } = await measure(reply(body), { jsonPath: "{$}" }, condition);
  expect(response).toEqual({ phase, value: body });
});

test.each<[string, Partial<WebMetric>, object]>([
  [
    "headers",
    { headers: [{ key: "X-Token", value: "t\n" }] },
    { method: "GET", body: "", headers: { "x-token": "t" } },
  ],
  ["a body", { method: "PUT", body: "hello" }, { method: "PUT", body: "hello" }],
  [
    "a JSON body, with its content type",
    { method: "POST", jsonBody: { a: 1 }, headers: [{ key: "Content-Type", value: "text/plain" }] },
    { method: "POST", body: '{"a":1}', headers: { "content-type": "application/json" } },
  ],
])("sends %s", async (_name, config, expected) => {
  expect((await measure(reply(""), config)).request).toMatchObject({ ...expected });
});

test.each<[string, Handler, Partial<WebMetric>]>([
  ["received non 2xx response code: 503", reply({}, 503), {}],
  ["Could not find JSONPath in body: ", reply({ a: 1 }), { jsonPath: "{$.b}" }],
  ["result of web metric produced no value", reply({ a: [{ k: "x" }] }), { jsonPath: '{.a[?(@.k=="y")]}' }],
  ["use either Body or JSONBody", reply(""), { method: "POST", body: "a", jsonBody: {} }],
  ["can only be used with POST or PUT", reply(""), { body: "a" }],
  ["no answer within 1000 ms", () => {}, { timeoutSeconds: 1 }],
])("fails with: %s", async (message, handler, config) => {
  await expect(measure(handler, config)).rejects.toThrow(message);
});

describe("OAuth2", () => {
  const granted = reply({ access_token: "t0ken", token_type: "bearer" });

  async function measureWith(issuer: Handler, clientSecret = "s&cret") {
    const { url: tokenUrl, requests } = await serve(issuer);
    const oauth2 = { tokenUrl, clientId: "ci", clientSecret, scopes: ["read", "list"] };
    const { request } = await measure(reply(""), { authentication: { oauth2 } });
    return { asked: requests.at(-1), authorization: request?.headers.authorization };
  }

  test("trades client credentials for a bearer token", async () => {
    expect(await measureWith(granted)).toMatchObject({
      asked: {
        headers: { authorization: `Basic ${btoa("ci:s%26cret")}` },
        body: "grant_type=client_credentials&scope=read+list",
      },
      authorization: "Bearer t0ken",
    });
  });

  test("falls back to form fields", async () => {
    expect(await measureWith(inTurn(reply("", 401), granted))).toMatchObject({
      asked: { body: expect.stringContaining("client_id=ci&client_secret=s%26cret") },
      authorization: "Bearer t0ken",
    });
  });

  test.each<[string, Handler, string]>([
    ["missing mandatory parameter in metric for OAuth2 setup", granted, ""],
    ["answered with 401: invalid_client", reply({ error: "invalid_client" }, 401), "s"],
    ["answered 307 with a redirect, which this request does not follow", redirect(307, "/elsewhere"), "s"],
    ["holds no access_token", reply({}), "s"],
  ])("fails with: %s", async (message, issuer, clientSecret) => {
    await expect(measureWith(issuer, clientSecret)).rejects.toThrow(message);
  });
});
