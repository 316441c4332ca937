// What the cases' steps talk to, all on loopback.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { startRegistry } from "@slipway/sandbox/servers/registry";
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
  const registry = await startFilledRegistry();
  const web = createServer((request, response) => void answer(request, response));
  await once(web.listen(0, "127.0.0.1"), "listening");
  return {
    hosts,
    webUrl: `http://127.0.0.1:${web.address().port}`,
    registryHost: registry.host,
    async close() {
      web.close().closeAllConnections();
      for (const host of [...Object.values(hosts), registry]) await host.close();
    },
  };
}

/** Its digests are the same each time. The chart's layer is text, so that a result can show it. */
async function startFilledRegistry() {
  const registry = await startRegistry();
  const [web, created] = [registry.repository("web"), "2026-01-01T00:00:00Z"];
  await Promise.all([
    registry.repository("charts/db").pushChart("1.0.0", Buffer.from("the chart")),
    web.pushImage("single", { created, annotations: { team: "a" } }),
    web.pushIndex("multi", [{ created, platform: "linux/arm64" }, { created }]),
  ]);
  return registry;
}

/**
 * `/reply` sends what its query says, and `/archive.tar` and `/archive.tgz` have an entry for each `PATH=CONTENTS` in
 * theirs. `/redirect` leads `to` a URL, and `/charts` is a repository of the chart `db`. Any other path is echoed.
 */
async function answer(request, response) {
  const { pathname, searchParams: query } = new URL(request.url, "http://localhost");
  const version = /^\/charts\/db-(.+)\.tgz$/.exec(pathname)?.[1];
  if (version) return response.end(chartArchive(version));
  if (pathname === "/charts/index.yaml") return response.end(chartIndex());
  if (pathname === "/archive.tar") return response.end(archiveOf([...query]));
  if (pathname === "/archive.tgz") return response.end(gzipSync(archiveOf([...query])));
  if (pathname === "/redirect") return response.writeHead(302, { location: query.get("to") }).end();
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
  const template =
    "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: db\ndata:\n  version: {{ .Chart.Version }}\n";
  const files = { "db/Chart.yaml": JSON.stringify(metadataOf(version)), "db/templates/map.yaml": template };
  return gzipSync(archiveOf(Object.entries(files)));
}

/** A path that ends in `/` is a directory. The contents `Link:TARGET` and `SymbolicLink:TARGET` make links. */
function archiveOf(entries) {
  const blocks = entries.flatMap(([path, contents]) => {
    const [, linkType, linkpath] = /^(Link|SymbolicLink):(.*)$/.exec(contents) ?? [];
    const type = linkType ?? (path.endsWith("/") ? "Directory" : "File");
    const body = Buffer.from(type === "File" ? contents : "");
    const header = new Header({ path, type, linkpath, size: body.length, mode: 0o644, mtime: new Date(0) });
    header.encode();
    return [header.block, body, Buffer.alloc(-body.length & 511)];
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}
