import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { BlockList, connect } from "node:net";
import { pipeline } from "node:stream";
import { afterEach, describe, expect, jest, test } from "@jest/globals";
import { selfSignedIdentity } from "@slipway/http/testing/certificate";
import { closedAddress, inTurn, listen, redirect, reply } from "@slipway/http/testing/server";
import { useServers } from "@slipway/http/testing/servers";
import { runStep } from "../testing/run-step.ts";
import { link, workspaceWith } from "../workspace/testing/tree.ts";
import { http } from "./http.ts";

const serve = useServers();
afterEach(() => void jest.restoreAllMocks());

const typed = (type, body) => (response) => response.writeHead(200, { "content-type": type }).end(body);
const ask = async (handler, config = {}) => runStep(http, { url: (await serve(handler)).url, ...config });

async function valueOf(fromExpression, handler, config = {}) {
  return (await ask(handler, { outputs: [{ name: "it", fromExpression }], ...config })).output.it;
}

test("sends the method, headers, query and body", async () => {
  const { url, requests } = await serve(reply(""));
  await runStep(http, {
    method: "post",
    url: `${url}/hook?a=1`,
    queryParams: [{ name: "q", value: "x&y=é" }],
    headers: [
      { name: "Authorization", value: "Bearer s3cret\n" },
      { name: "X-Tag", value: "a" },
      { name: "x-tag", value: "b" },
      { name: "Title", value: "✓" },
    ],
    body: "né",
  });
  const headers = { authorization: "Bearer s3cret", "x-tag": "a, b" };
  expect(requests).toMatchObject([
    { method: "POST", url: "/hook?a=1&q=x%26y%3D%C3%A9", headers, body: "né" },
  ]);
  expect(Buffer.from(requests[0].headers.title, "latin1").toString()).toBe("✓");
});

test.each([
  [204, {}, "Succeeded"],
  [500, {}, "Failed"],
  [404, { successExpression: "response.status == 404" }, "Succeeded"],
  [200, { successExpression: "false" }, "Running"],
  [200, { failureExpression: "false" }, "Running"],
  [
    503,
    { successExpression: "response.status == 200", failureExpression: "response.status == 404" },
    "Running",
  ],
  [200, { successExpression: "true", failureExpression: "true" }, "Failed"],
  [
    500,
    { successExpression: "response.body.a.b == 1", failureExpression: "response.status >= 500" },
    "Failed",
  ],
])("a %d with %j is %s", async (code, config, status) => {
  expect(await ask(reply("", code), config)).toMatchObject({ status });
});

test("polls until the answer changes", async () => {
  const { url } = await serve(inTurn(reply({ done: false }), reply({ done: true })));
  const config = { url, successExpression: "response.body.done", pollInterval: "1m30s" };
  expect(await runStep(http, config)).toMatchObject({ status: "Running", pollMs: 90_000 });
  expect(await runStep(http, config)).toEqual({ status: "Succeeded", output: {} });
});

test.each([
  ["application/json; charset=utf-8", '\uFEFF{"a":[1]}', { a: [1] }],
  ["application/yaml", "# note\r\na: [1]\r\n", { a: [1] }],
  ["text/plain", '{"a":1}', '{"a":1}'],
  ["application/problem+json", "[1]", [1]],
  ["text/html", "<p>", {}],
  ["application/json", "", {}],
])("reads %s %j", async (type, body, expected) => {
  expect(await valueOf("response.body", typed(type, body))).toEqual(expected);
});

test("responseContentType overrides the server's", async () => {
  const config = { responseContentType: "application/yaml" };
  expect(await valueOf("response.body.a", typed("text/plain", "a: 1"), config)).toBe(1);
});

test.each([
  ['response.header("X-ID")', "1"],
  ['response.header("absent")', ""],
  ['response.headers["X-Id"]', ["1", "2"]],
  ["response.status % 100", 1],
  ["response", expect.objectContaining({ status: 201, body: {} })],
])("%s is %j", async (source, expected) => {
  expect(await valueOf(source, (response) => response.writeHead(201, { "x-id": ["1", "2"] }).end())).toEqual(
    expected,
  );
});

test.each([
  ["response.body?.message ?? response.body?.error", /is not a success: no quota$/],
  ["response.body.absent", /is not a success$/],
  ["response.body.absent.deeper", /is not a success: errorExpression failed too/],
])("explains a failure with %s", async (errorExpression, message) => {
  expect((await ask(reply({ error: "no quota" }, 403), { errorExpression })).message).toMatch(message);
});

test("takes a body of exactly 2 MiB", async () => {
  expect(await valueOf("len(response.body)", typed("text/plain", "x".repeat(2 ** 21)))).toBe(2 ** 21);
});

test("goes through the proxy that it is given", async () => {
  const [proxy, target] = [await serve(reply("")), await serve(reply(""))];
  await runStep(http, { url: `${target.url}/x`, proxy: `http://ann:pw@127.0.0.1:${proxy.port}` });
  const headers = { "proxy-authorization": `Basic ${btoa("ann:pw")}` };
  expect(proxy.requests).toMatchObject([{ url: `${target.url}/x`, headers }]);
  expect(target.requests).toEqual([]);
});

test("checks certificates unless told not to, through a proxy's tunnel too", async () => {
  const target = await listen(createTlsServer(selfSignedIdentity(), (_request, response) => response.end()));
  const tunnels = [];
  const proxy = await listen(
    createServer().on("connect", (request, socket) => {
      tunnels.push(request.url);
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      pipeline(socket, connect(target.port, "127.0.0.1"), socket, () => {});
    }),
  );
  try {
    const url = `https://127.0.0.1:${target.port}`;
    for (const config of [{ url }, { url, proxy: `http://127.0.0.1:${proxy.port}` }]) {
      await expect(runStep(http, config)).rejects.toThrow("SELF_SIGNED_CERT");
      expect((await runStep(http, { ...config, insecureSkipTLSVerify: true })).status).toBe("Succeeded");
    }
    expect(tunnels).toEqual([new URL(url).host, new URL(url).host]);
  } finally {
    await Promise.all([target.close(), proxy.close()]);
  }
});

test("connects to no address that counts as link-local", async () => {
  const { url, requests } = await serve(reply(""));
  // Loopback plays the part, so that a broken guard reaches nothing but this test's server.
  jest.spyOn(BlockList.prototype, "check").mockReturnValue(true);
  await expect(runStep(http, { url })).rejects.toThrow("the address is link-local");
  expect(requests).toEqual([]);
});

describe("an error names its cause and no secret", () => {
  const secrets = {
    headers: [{ name: "x-key", value: "s3cret" }],
    queryParams: [{ name: "k", value: "s3cret" }],
  };

  test.each([
    ["larger than 2 MiB", reply("x".repeat(2 ** 21 + 1)), {}],
    ["no answer within 50 ms", () => {}, { timeout: "50ms" }],
    ["stopped after 10 redirects", redirect(302, "/s3cret"), {}],
    ["not a plain https:// URL", redirect(302, "file:///s3cret"), {}],
    ["Invalid URL", redirect(302, "http://[s3cret"), {}],
    ["not valid application/json", typed("application/json", "s3cret"), {}],
    ["not valid text/yaml", typed("text/yaml", "[s3cret"), {}],
    ["successExpression must give true or false", reply(""), { successExpression: "1" }],
    ["output a, on an HTTP 200 response", reply(""), { outputs: [{ name: "a", fromExpression: "1 +" }] }],
    ["no line break", reply(""), { headers: [{ name: "a", value: "s3cret\r\nb: c" }] }],
    ["must be an http or https URL", reply(""), { url: "s3cret" }],
    ["must be a duration", reply(""), { timeout: "soon" }],
  ])("%s", async (cause, handler, config) => {
    const { message } = await ask(handler, { ...secrets, ...config }).catch((error) => error);
    expect(message).toContain(cause);
    expect(message).not.toContain("s3cret");
  });

  test("a refused connection", async () => {
    const sent = runStep(http, { url: `${await closedAddress()}/s3cret` });
    await expect(sent).rejects.toThrow(/^the GET request failed: connect ECONNREFUSED$/);
  });
});

describe("bodyFromFile", () => {
  test("is sent as it is, also after a redirect", async () => {
    const { url, requests } = await serve(inTurn(redirect(307, "/moved"), reply("")));
    const workspace = await workspaceWith({ "a/body": "é ${{ 1 }}\r\n" });
    await runStep(http, { url, method: "PUT", bodyFromFile: "./a/body" }, { workspace });
    expect(requests.map(({ body }) => body)).toEqual(["é ${{ 1 }}\r\n", "é ${{ 1 }}\r\n"]);
  });

  test.each([
    [{ bodyFromFile: "gone" }, "gone does not exist"],
    [{ bodyFromFile: "." }, "is not a file"],
    [{ bodyFromFile: "away" }, "leaves the working directory"],
    [{ bodyFromFile: "large" }, "large is over 2 MiB"],
    [{ bodyFromFile: "large", body: "a" }, "only one of"],
  ])("%j sends nothing", async (config, why) => {
    const { url, requests } = await serve(reply(""));
    const files = { "../canary": "secret", away: link("../canary"), large: Buffer.alloc((2 << 20) + 1) };
    const workspace = await workspaceWith(files);
    await expect(async () => runStep(http, { url, ...config }, { workspace })).rejects.toThrow(why);
    expect(requests).toEqual([]);
  });
});

test("names the fields that it lacks", () => {
  expect(http.unsupported({ url: "x", outPath: "file" })).toContain("outPath");
  expect(http.unsupported({ url: "x" })).toBeUndefined();
});

test.each([
  ["application/json", undefined, "Succeeded"],
  ["Application/YAML", undefined, "in a worker"],
  ["text/plain", "text/yaml", "in a worker"],
])("a small %s reply, read as %s: %s", async (type, responseContentType, status) => {
  const { url } = await serve(typed(type, "[]"));
  const evaluator = { run: async () => ({ status: "in a worker" }) };
  expect(await runStep(http, { url, responseContentType }, { evaluator })).toMatchObject({ status });
});
