// No name here is outside loopback, so a broken guard could reach only these tests' own listeners.
import { once } from "node:events";
import { createServer } from "node:http";
import { afterEach, beforeEach, describe, expect, jest, test } from "@jest/globals";
import { network } from "@slipway/http/address-guard";
import { useForbiddenHosts } from "@slipway/http/testing/forbidden";
import { closedAddress } from "@slipway/http/testing/server";
import { useServers } from "@slipway/http/testing/servers";
import { withScratchRepository } from "../clients/git/repository.ts";
import { gitServer, withSubmodule } from "../clients/git/testing/server.ts";
import { attempt } from "./git/testing/promotion.ts";
import { archive, chart } from "./render/testing/charts.ts";
import { describeWithPrograms, render } from "./render/testing/programs.ts";
import { scratchDir } from "../model/testing/scratch-dir.ts";
import { filesIn, workspaceWith } from "./workspace/testing/tree.ts";

const serve = useServers();
const messageOf = (error) => error.message;
const hostOf = ({ url }) => new URL(url).host;
const redirectingTo = (base) =>
  serve((response, { url }) => void response.writeHead(302, { location: base + url }).end());
const at = (address) => [{ address, family: 4 }];
afterEach(() => void jest.restoreAllMocks());

const server = await gitServer();
const repository = await server.createRepository("repo", { a: "1" });

function fetchMain(repoURL, credential?) {
  const access = { ...server.access, findCredential: async () => credential, scratchDir: scratchDir() };
  return withScratchRepository({ repoURL }, access, (clone) => clone.fetchBranch("main"));
}

describe.each(["link-local", "loopback"])("git does not reach a %s address", (kind) => {
  const expectRefused = useForbiddenHosts(kind);

  test.each(["http", "https"])("by a redirect to %s", (scheme) =>
    expectRefused(async (host) =>
      fetchMain(`${(await redirectingTo(`${scheme}://${host}`)).url}/repo`).catch(messageOf),
    ),
  );

  test("by a name that answers differently the second time", () =>
    expectRefused((host) => {
      if (host.startsWith("localhost")) network.resolve.mockResolvedValueOnce(at("127.0.0.1"));
      return fetchMain(`http://${host}/repo`).catch(messageOf);
    }));

  test("by a submodule's redirect", () =>
    expectRefused(async (host) => {
      const { url } = await redirectingTo(`http://${host}`);
      const parent = await withSubmodule(
        server,
        `parent-${new URL(url).port}`,
        `${url}/lib`,
        await repository.head(),
      );
      return (await attempt(server)).clone(parent, {}, { recurseSubmodules: true }).catch(messageOf);
    }));
});

test("git follows a repository that has moved to another host", async () => {
  const other = await gitServer({ anonymous: true });
  const moved = await other.createRepository("moved", { a: "1" });
  expect(await fetchMain(`${(await redirectingTo(other.url)).url}/moved.git`)).toBe(await moved.head());
});

test("a server that is down is named with the cause", async () => {
  const gone = { url: await closedAddress() };
  await expect(fetchMain(`${gone.url}/repo`)).rejects.toThrow(
    `cannot reach ${hostOf(gone)}: connect ECONNREFUSED`,
  );
});

describe("behind the operator's proxy", () => {
  // curl and the stubbed resolver both take this for loopback, and it is no exception to a proxy.
  const HOST = "git.localhost";
  const environment = { ...process.env };
  let proxy, seen;
  beforeEach(async () => {
    seen = [];
    const note = ({ method, url, headers }) => seen.push([method, url, headers["proxy-authorization"]]);
    proxy = createServer((request, response) => {
      note(request);
      response.writeHead(302, { location: server.url + request.url.replace(/^.*?\/\/[^/]+/, "") }).end();
    }).on("connect", (request, socket) => {
      note(request);
      socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    const url = `http://me:p%40ss@127.0.0.1:${proxy.address().port}`;
    Object.assign(process.env, { http_proxy: url, https_proxy: url, no_proxy: "none" });
    jest.spyOn(network, "resolve").mockResolvedValue(at("127.0.0.1"));
  });
  afterEach(() => {
    process.env = { ...environment };
    proxy.close();
  });
  const login = `Basic ${btoa("me:p@ss")}`;

  test("HTTP goes through it, with its password", async () => {
    await expect(fetchMain(`http://${HOST}/repo.git`)).rejects.toThrow("authentication is required");
    expect(seen).toEqual([["GET", `http://${HOST}/repo.git/info/refs?service=git-upload-pack`, login]]);
  });

  test("HTTPS asks it for a tunnel", async () => {
    await expect(fetchMain(`https://${HOST}/repo.git`)).rejects.toThrow("HTTPS_PROXY answered 403");
    expect(seen).toEqual([["CONNECT", `${HOST}:443`, login]]);
  });

  test("its tunnel carries the connection", async () => {
    proxy.removeAllListeners("connect").on("connect", (_request, socket) => {
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      socket.once("data", ([first]) => socket.destroy() && seen.push(first));
    });
    await expect(fetchMain(`https://${HOST}/repo.git`)).rejects.toThrow("git ls-remote failed");
    // The first byte of a TLS handshake.
    expect(seen).toEqual([0x16]);
  });

  test("a redirect to a refused address is not passed to it", async () => {
    network.resolve.mockResolvedValue(at("127.0.0.2"));
    jest.spyOn(network, "isLinkLocal").mockImplementation((address) => address === "127.0.0.2");
    const { url } = await redirectingTo(`http://${HOST}`);
    await expect(fetchMain(`${url}/repo.git`)).rejects.toThrow("the address is link-local");
    expect(seen).toEqual([]);
  });
});

describeWithPrograms("helm", () => {
  // Go sends no loopback address to a proxy, except for this spelling of its name.
  const NAMED = "http://LOCALHOST";
  const indexWith = (url) =>
    JSON.stringify({
      apiVersion: "v1",
      entries: { db: [{ apiVersion: "v2", name: "db", version: "1.0.0", urls: [url] }] },
    });
  const serveIndex = (url) => serve((response) => void response.end(indexWith(url)));

  async function build(uses, url) {
    const workspace = await workspaceWith({
      ...chart("app", { more: `dependencies: [{name: db, version: 1.0.0, repository: "${url}"}]` }),
      "app/kustomization.yaml": `helmCharts: [{name: db, version: 1.0.0, repo: "${url}", releaseName: r}]`,
    });
    const more = uses === "helm-template" && { releaseName: "r", buildDependencies: true };
    await render(workspace, uses, { path: "app", outPath: "out/all.yaml", ...more });
    return filesIn(workspace, "out")["all.yaml"];
  }

  async function serveCdn() {
    const bytes = await archive(chart("db"));
    const cdn = { calls: 0 };
    const { url } = await serve((response) => {
      cdn.calls++;
      response.end(bytes);
    });
    return Object.assign(cdn, { url: `${NAMED}:${new URL(url).port}` });
  }

  const ways = {
    "an index's redirect": async (base) => (await redirectingTo(base)).url,
    "a URL in an index": async (base) => (await serveIndex(`${base}/db-1.0.0.tgz`)).url,
    "a chart's redirect": async (base) =>
      (await serveIndex(`${(await redirectingTo(base)).url}/db-1.0.0.tgz`)).url,
    "a registry's redirect": async (base) => `oci://${hostOf(await redirectingTo(base))}/charts`,
    "a registry's token realm": async (base) => {
      const challenge = { "www-authenticate": `Bearer realm="${base}/token",service="registry"` };
      const registry = await serve((response) => void response.writeHead(401, challenge).end());
      return `oci://${hostOf(registry)}/charts`;
    },
  };

  test.each(Object.keys(ways))("shows nothing of a page on loopback that it is led to by %s", async (way) => {
    const page = await serve((response) => void response.end('rollout_info{name="theirs"} 1\n'));
    const building = build("helm-template", await ways[way](page.url));
    await expect(building).rejects.toThrow("helm failed");
    await expect(building).rejects.not.toThrow("theirs");
  });

  describe.each(["helm-template", "kustomize-build"])("in %s", (uses) => {
    test.each(Object.keys(ways))("does not reach a link-local address by %s", async (way) => {
      jest.spyOn(network, "resolve").mockResolvedValue(at("127.0.0.2"));
      jest.spyOn(network, "isLinkLocal").mockImplementation((address) => address === "127.0.0.2");
      const cdn = await serveCdn();
      await expect(build(uses, await ways[way](cdn.url))).rejects.toThrow("the address is link-local");
      expect(cdn.calls).toBe(0);
    });

    test("follows a chart's redirect to a CDN", async () => {
      const resolve = jest.spyOn(network, "resolve").mockResolvedValue(at("127.0.0.1"));
      const cdn = await serveCdn();
      expect(await build(uses, await ways["a chart's redirect"](cdn.url))).toContain("name: r-db");
      expect(resolve).toHaveBeenCalled();
    });
  });
});
