import { describe, expect, test } from "@jest/globals";
import { Pod, Rollout } from "@slipway/resources";
import { KubeClient } from "./client.ts";
import { PooledTransport } from "./pooled-transport.ts";
import { reply, standIn } from "./testing/stand-in.ts";

const web = { namespace: "shop", name: "web" };
const get = { method: "GET", path: "/thing" } as const;

test("sends its credentials, and keeps one connection for calls in a row", async () => {
  const api = await standIn((_, response) => reply(response, 200));
  for (let call = 0; call < 20; call++) await api.client.get(Pod, web);
  expect(api.connections).toBe(1);
  expect(api.requests[19]).toMatchObject({
    path: "/api/v1/namespaces/shop/pods/web",
    headers: { authorization: "Bearer token" },
  });
});

test("sends a patch as a merge patch", async () => {
  const api = await standIn((_, response) => reply(response, 200));
  await api.client.patch(Rollout, web, { status: { message: "déjà vu" } }, { subresource: "status" });
  expect(api.requests[0]).toMatchObject({
    method: "PATCH",
    path: "/apis/argoproj.io/v1alpha1/namespaces/shop/rollouts/web/status",
    headers: { "content-type": "application/merge-patch+json" },
    body: { status: { message: "déjà vu" } },
  });
});

test("follows a list's pages, and gives each item its type", async () => {
  const api = await standIn(({ query }, response) =>
    reply(response, 200, {
      items: [{ metadata: { name: query.continue ?? "first" } }],
      metadata: { continue: query.continue ? "" : "a+b" },
    }),
  );
  expect(await api.client.list(Pod, { pageSize: 1, labelSelector: "app=web" })).toEqual(
    ["first", "a+b"].map((name) => ({ apiVersion: "v1", kind: "Pod", metadata: { name } })),
  );
  expect(api.requests[1]?.query).toEqual({ labelSelector: "app=web", limit: "1", continue: "a+b" });
});

const recent = { resourceVersion: "7", resourceVersionMatch: "NotOlderThan" };

test.each([
  [
    "a whole kind in pages",
    {},
    [
      { ...recent, limit: "500" },
      { continue: "next", limit: "500" },
    ],
  ],
  ["a namespace at once", { namespace: "shop" }, [recent]],
  ["a selection at once", { labelSelector: "app=web" }, [{ ...recent, labelSelector: "app=web" }]],
])("asks the watch cache for %s", async (_name, options, queries) => {
  const api = await standIn(({ query }, response) =>
    reply(response, 200, { items: [], metadata: { continue: query.limit && !query.continue ? "next" : "" } }),
  );
  await api.client.list(Pod, { ...options, notOlderThan: "7" });
  expect(api.requests.map(({ query }) => query)).toEqual(queries);
});

describe("an error status", () => {
  test("carries the Status", async () => {
    const status = { reason: "Invalid", message: "no", details: { causes: [{ field: "spec" }] } };
    const { client } = await standIn((_, response) => reply(response, 422, status));
    await expect(client.call(get)).rejects.toMatchObject({
      status: 422,
      reason: "Invalid",
      message: "no",
      causes: [{ field: "spec" }],
    });
  });

  test("from a proxy is understood without its HTML", async () => {
    const { client } = await standIn((_, response) => response.writeHead(502).end("<html>"));
    await expect(client.call(get)).rejects.toThrow("the API server answered 502");
  });

  test("to find an object is no error for get and delete", async () => {
    const { client } = await standIn((_, response) => reply(response, 404));
    await expect(client.get(Pod, web)).resolves.toBeUndefined();
    await expect(client.delete(Pod, web)).resolves.toBeUndefined();
    await expect(client.patch(Pod, web, {})).rejects.toMatchObject({ status: 404 });
  });
});

describe("the deadline", () => {
  const late = { name: "UnreachableError", message: "GET /thing: no answer within 50 ms" };

  test.each([
    ["a reply that never starts", false],
    ["a body that never ends", true],
  ])("covers %s", async (_name, starts) => {
    const { client } = await standIn((_, response) => starts && response.write("{"));
    await expect(client.call({ ...get, timeoutMs: 50 })).rejects.toMatchObject(late);
  });

  test("covers a credentials plugin that hangs", async () => {
    const { credentials } = await standIn(() => {});
    const client = new KubeClient(
      new PooledTransport({ ...credentials, access: () => new Promise(() => {}) }),
    );
    await expect(client.call({ ...get, timeoutMs: 50 })).rejects.toMatchObject(late);
  });

  test("gives way to the caller's signal", async () => {
    const caller = new AbortController();
    const { client } = await standIn(() => caller.abort(new Error("shutting down")));
    await expect(client.call({ ...get, signal: caller.signal })).rejects.toThrow("shutting down");
  });
});

describe("429", () => {
  async function throttledOnce() {
    const api = await standIn((_, response) =>
      reply(response.setHeader("Retry-After", "1"), api.requests.length === 1 ? 429 : 200, "done"),
    );
    return api;
  }

  test("is waited out for as long as Retry-After asks", async () => {
    const { client, requests } = await throttledOnce();
    expect(await client.call(get)).toBe("done");
    expect(requests[1]!.at - requests[0]!.at).toBeGreaterThan(900);
  });

  test.each([
    ["the wait would pass the deadline", { timeoutMs: 999 }],
    ["it is the answer", { retryThrottled: false }],
  ])("is thrown when %s", async (_name, options) => {
    const { client } = await throttledOnce();
    await expect(client.call({ ...get, ...options })).rejects.toMatchObject({ status: 429 });
  });
});

test.each([".", "..", "../secrets/key", "a%2Fb"])("%j never reaches a path", async (unsafe) => {
  const { client, requests } = await standIn((_, response) => reply(response, 200));
  for (const ref of [
    { ...web, name: unsafe },
    { ...web, namespace: unsafe },
  ]) {
    expect(await client.get(Pod, ref)).toBeUndefined();
    await expect(client.patch(Pod, ref, {})).rejects.toThrow("is not a valid name");
    await expect(client.delete(Pod, ref)).rejects.toThrow("is not a valid name");
  }
  expect(requests).toEqual([]);
});
