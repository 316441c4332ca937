// What the cases' steps talk to, all on loopback.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { Header } from "tar";
import { startGitHubStandIn } from "../../clients/github/testing/stand-in.ts";
import { startGitLabStandIn } from "../../clients/gitlab/testing/stand-in.ts";

const CHART_VERSIONS = ["1.0.0", "1.1.0"];
const ECHOED = ["content-type", "x-tag", "authorization"];

export async function startServers() {
  // Kargo gives git a password through a program that only its image has.
  const hosts = {
    github: await startGitHubStandIn({ anonymous: true }),
    gitlab: await startGitLabStandIn({ anonymous: true }),
  };
  const web = createServer((request, response) => void answer(request, response));
  await once(web.listen(0, "127.0.0.1"), "listening");
  return {
    hosts,
    webUrl: `http://127.0.0.1:${web.address().port}`,
    async close() {
      web.close().closeAllConnections();
      for (const host of Object.values(hosts)) await host.close();
    },
  };
}

/** `/reply` sends what its query says, `/charts` is a repository of the chart `db`, and any other path is echoed. */
async function answer(request, response) {
  const { pathname, searchParams: query } = new URL(request.url, "http://localhost");
  const version = /^\/charts\/db-(.+)\.tgz$/.exec(pathname)?.[1];
  if (version) return response.end(chartArchive(version));
  if (pathname === "/charts/index.yaml") return response.end(chartIndex());
  if (pathname === "/reply") {
    const headers = { "content-type": query.get("type") ?? "application/json", "x-tag": ["one", "two"] };
    return response.writeHead(Number(query.get("status") ?? 200), headers).end(query.get("body") ?? "");
  }
  const headers = Object.fromEntries(ECHOED.map((name) => [name, request.headers[name]]));
  const echo = { method: request.method, url: request.url, headers, body: await text(request) };
  return response.setHeader("content-type", "application/json").end(JSON.stringify(echo));
}

const metadataOf = (version) => ({ apiVersion: "v2", name: "db", version });

function chartIndex() {
  const db = CHART_VERSIONS.map((version) => ({ ...metadataOf(version), urls: [`db-${version}.tgz`] }));
  return JSON.stringify({ apiVersion: "v1", entries: { db } });
}

function chartArchive(version) {
  const files = {
    "db/Chart.yaml": JSON.stringify(metadataOf(version)),
    "db/templates/map.yaml":
      "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: db\ndata:\n  version: {{ .Chart.Version }}\n",
  };
  const blocks = Object.entries(files).flatMap(([path, contents]) => {
    const header = new Header({ path, size: contents.length, mode: 0o644, type: "File", mtime: new Date(0) });
    header.encode();
    return [header.block, Buffer.from(contents.padEnd(512, "\0"))];
  });
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(1024)]));
}
