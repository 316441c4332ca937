import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "@jest/globals";
import { redirect, reply } from "@slipway/http/testing/server";
import { useServers } from "@slipway/http/testing/servers";
import { runStep } from "../testing/run-step.ts";
import { filesIn, link, workspaceWith } from "../workspace/testing/tree.ts";
import { httpDownload } from "./http-download.ts";

const serve = useServers();
const sending = (headers, body) => (response) => response.writeHead(200, headers).end(body);

async function fetchInto(workspace, handler, config = {}) {
  const { url } = await serve(handler);
  return runStep(httpDownload, { url, outPath: "file", ...config }, { workspace });
}

test("saves the bytes, and keeps the headers from the server that it is sent on to", async () => {
  const bytes = gzipSync("an archive");
  const storage = await serve(sending({ "content-type": "application/gzip" }, bytes));
  const { url, requests } = await serve(redirect(302, storage.url));
  const workspace = await workspaceWith({});
  const pair = [{ name: "key", value: "a&b" }];
  const config = { url, outPath: "new/a.tgz", headers: pair, queryParams: pair };

  expect(await runStep(httpDownload, config, { workspace })).toEqual({ status: "Succeeded" });
  expect(readFileSync(join(workspace.root, "new/a.tgz"))).toEqual(bytes);
  expect(requests).toMatchObject([{ method: "GET", url: "/?key=a%26b", headers: { key: "a&b" } }]);
  expect(storage.requests[0].headers.key).toBeUndefined();
});

test("undoes the compression of the transfer", async () => {
  const workspace = await workspaceWith({});
  await fetchInto(workspace, sending({ "content-encoding": "gzip" }, gzipSync("text")));
  expect(filesIn(workspace)).toEqual({ file: "text" });
});

test("replaces other contents only with allowOverwrite", async () => {
  const workspace = await workspaceWith({ file: "old" });
  expect((await fetchInto(workspace, reply("old"))).status).toBe("Succeeded");
  await expect(fetchInto(workspace, reply("new"))).rejects.toThrow("file exists; set allowOverwrite");
  expect(filesIn(workspace)).toEqual({ file: "old" });
  await fetchInto(workspace, reply("new"), { allowOverwrite: true });
  expect(filesIn(workspace)).toEqual({ file: "new" });
});

test("an error page is not saved", async () => {
  const workspace = await workspaceWith({});
  const outcome = await fetchInto(workspace, reply("no", 404));
  expect(outcome).toEqual({ status: "Failed", message: expect.stringContaining("404"), mayPass: true });
  expect(filesIn(workspace, "..")).toEqual({});
});

const bomb = Buffer.concat(Array(101).fill(gzipSync(Buffer.alloc(1 << 20))));
const cut = (response) =>
  response.writeHead(200, { "content-length": 9 }).write("a", () => response.destroy());

test.each([
  ["is cut short", cut, {}, "Error", "the download failed"],
  ["stalls", (response) => response.write("a"), { timeout: "50ms" }, "Error", "the download failed"],
  [
    "says that it is too large",
    sending({ "content-length": 101 << 20 }, "a"),
    {},
    "TerminalError",
    "100 MiB",
  ],
  ["unpacks to too much", sending({ "content-encoding": "gzip" }, bomb), {}, "TerminalError", "100 MiB"],
  ["would go outside", reply("a"), { outPath: "away/a" }, "TerminalError", "leaves the working directory"],
  ["would replace a directory", reply("a"), { outPath: "." }, "TerminalError", "is a directory"],
])("a download that %s changes nothing", async (_name, handler, config, name, why) => {
  const workspace = await workspaceWith({ file: "old", away: link("..") });
  await expect(fetchInto(workspace, handler, { allowOverwrite: true, ...config })).rejects.toMatchObject({
    name,
    message: expect.stringContaining(why),
  });
  expect(filesIn(workspace, "..")).toEqual({ "files/file": "old" });
});
