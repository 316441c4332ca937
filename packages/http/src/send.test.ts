import { gzipSync } from "node:zlib";
import { expect, test } from "@jest/globals";
import { resolveLocation } from "./redirect.ts";
import { send } from "./send.ts";
import { inTurn, redirect, reply } from "./testing/server.ts";
import { useServers } from "./testing/servers.ts";

const serve = useServers();
const call = (url, method = "GET") =>
  send(
    { method, url, headers: {} },
    { insecure: false, maxBytes: 2 ** 20, signal: new AbortController().signal },
  );

test("a HEAD stays a HEAD after a redirect, and the reply names the last URL", async () => {
  const storage = await serve(reply(""));
  const { url } = await serve(redirect(302, `${storage.url}/blob`));
  expect((await call(url, "HEAD")).url.href).toBe(`${storage.url}/blob`);
  expect(storage.requests).toMatchObject([{ method: "HEAD" }]);
});

test("the credentials in a URL follow a redirect within its origin only", async () => {
  const other = await serve(reply(""));
  const first = await serve(inTurn(redirect(302, "/moved"), redirect(302, other.url)));
  await call(first.url.replace("//", "//u:p@"));
  const sent = [...first.requests, ...other.requests].map(({ headers }) => headers.authorization);
  expect(sent).toEqual(["Basic dTpw", "Basic dTpw", undefined]);
});

test("a redirect to a URL with credentials is not followed", async () => {
  const other = await serve(reply(""));
  const { url } = await serve(redirect(302, other.url.replace("//", "//u:p@")));
  await expect(call(url)).rejects.toThrow("not a plain https:// URL");
  expect(other.requests).toEqual([]);
});

test("a server may refer from http to https", () => {
  expect(resolveLocation("https://example.com/a", new URL("http://example.com")).pathname).toBe("/a");
});

test("a link-local server may refer to itself, and to no other link-local address", () => {
  const from = new URL("http://169.254.1.1/a");
  expect(resolveLocation("/b", from).pathname).toBe("/b");
  expect(() => resolveLocation("http://169.254.1.2/", from)).toThrow("referred to a local address");
});

test("a gzipped reply is unpacked, within the size limit", async () => {
  const gzipped = (text) => (response) =>
    response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(text));
  const { url } = await serve(inTurn(gzipped("hello"), gzipped("x".repeat(2 ** 21))));
  expect((await call(url)).body).toBe("hello");
  await expect(call(url)).rejects.toThrow("the reply is larger than 1 MiB");
});
