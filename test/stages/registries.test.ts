import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { startRegistry } from "@slipway/sandbox/servers/registry";
import { inlineWorkers } from "@slipway/workers/testing";
import { TASKS } from "../../services/stages/src/tasks.ts";
import { discoverCharts } from "../../services/stages/src/reconcilers/warehouses/charts.ts";
import { discoverImages } from "../../services/stages/src/reconcilers/warehouses/images.ts";
import {
  chartSubscription,
  imageSubscription,
} from "../../services/stages/src/reconcilers/warehouses/subscriptions.ts";
import { describeWithSandbox, serveHttp } from "../support/index.ts";
import { inPages, registryProxy } from "../support/registry-proxy.ts";

const login = { username: "robot", password: "pä:ss word" };
const BASIC = `Basic ${Buffer.from("robot:pä:ss word").toString("base64")}`;
const access = (credential?) => ({
  credential: credential && { kind: "password", ...credential },
  insecureSkipTLSVerify: false,
  project: "project",
  scratchDir: process.env.TEST_SCRATCH,
  offload: inlineWorkers(TASKS).offload,
  signal: new AbortController().signal,
});

async function images(repoURL, fields = {}, credential?) {
  const subscription = imageSubscription.parse({ repoURL, ...fields });
  return (await discoverImages(subscription, "project", access(credential))).found.references;
}

const tags = async (repoURL, fields?, credential?) =>
  (await images(repoURL, fields, credential)).map(({ tag }) => tag);
const charts = async (fields, credential?) =>
  (await discoverCharts(chartSubscription.parse(fields), access(credential))).versions;

describeWithSandbox("discovery in a real registry", () => {
  let open, locked, indexDigest;
  const day = (n) => `2025-01-0${n}T00:00:00Z`;

  beforeAll(async () => {
    [open, locked] = await Promise.all([startRegistry(), startRegistry({ login })]);
    const web = open.repository("acme/web");
    await web.pushImage("1.2.0", { created: day(5), platform: "linux/arm/v7" });
    await web.pushImage("1.9.0", { created: day(1), labels: { "org.label-schema.build-date": day(6) } });
    await web.pushImage("v2.0.0-rc.1", { created: day(2) });
    await web.pushImage("2.1", { created: day(2) });
    await web.pushImage("latest", {
      created: day(1),
      annotations: { "org.opencontainers.image.created": day(7) },
    });
    indexDigest = await web.pushIndex(
      "1.10.0",
      [
        { created: day(3) },
        { created: day(4), platform: "linux/arm64/v8", annotations: { arch: "arm" } },
        { created: day(9), platform: "unknown/unknown" },
      ],
      { team: "web" },
    );
    await locked.repository("private").pushImage("1.0.0");
  });
  afterAll(() => Promise.all([open?.close(), locked?.close()]));

  test.each([
    [{}, ["v2.0.0-rc.1", "1.10.0", "1.9.0", "1.2.0"]],
    [{ strictSemvers: false, discoveryLimit: 2 }, ["2.1", "v2.0.0-rc.1"]],
    [{ constraint: ">=1.2, !=1.9.0" }, ["1.10.0", "1.2.0"]],
    [{ imageSelectionStrategy: "Lexical", allowTagsRegexes: ["^1"] }, ["1.9.0", "1.2.0", "1.10.0"]],
    [{ imageSelectionStrategy: "NewestBuild" }, ["latest", "1.9.0", "1.2.0", "1.10.0", "v2.0.0-rc.1", "2.1"]],
    [{ imageSelectionStrategy: "NewestBuild", discoveryLimit: 1 }, ["latest"]],
    [{ imageSelectionStrategy: "Digest", constraint: "latest" }, ["latest"]],
    [{ imageSelectionStrategy: "Digest", constraint: "absent" }, []],
    [{ platform: "linux/arm64" }, ["1.10.0"]],
    [{ platform: "linux/arm/v7", discoveryLimit: 1 }, ["1.2.0"]],
    [{ platform: "linux/arm/v6" }, []],
  ])("%j finds %j", async (fields, expected) => {
    expect(await tags(`${open.host}/acme/web`, fields)).toEqual(expected);
  });

  test("an index keeps its own digest, and takes the details of the platform asked for", async () => {
    expect(await images(`${open.host}/acme/web`, { platform: "linux/arm64/v8" })).toEqual([
      { tag: "1.10.0", digest: indexDigest, annotations: { team: "web", arch: "arm" }, createdAt: day(4) },
    ]);
  });

  test("a moved tag is noticed, unless it is cached by tag", async () => {
    const moving = open.repository("moving");
    const digest = async (fields) => (await images(moving.name, fields))[0].digest;
    const first = await moving.pushImage("1.0.0", { created: day(1) });
    expect(await digest({ cacheByTag: true })).toBe(first);
    const second = await moving.pushImage("1.0.0", { created: day(2) });
    expect(await digest({ cacheByTag: true })).toBe(first);
    expect(await digest({})).toBe(second);
    expect(await digest({ cacheByTag: true, imageSelectionStrategy: "Digest", constraint: "1.0.0" })).toBe(
      second,
    );
  });

  test("a second discovery pulls nothing", async () => {
    const proxy = await registryProxy(open.host);
    const first = await images(`${proxy.host}/acme/web`, { discoveryLimit: 1 });
    proxy.requests.length = 0;
    expect(await images(`${proxy.host}/acme/web`, { discoveryLimit: 1 })).toEqual(first);
    expect(proxy.requests).toEqual([
      "GET /v2/acme/web/tags/list?n=1000",
      "HEAD /v2/acme/web/manifests/v2.0.0-rc.1",
    ]);
  });

  test("pages are followed, a short rate limit is waited out, and HEAD is not needed", async () => {
    const proxy = await registryProxy(open.host);
    const page = inPages(open.host, 2);
    proxy.intercept = (request, response) => {
      if (proxy.requests.length === 2) return response.writeHead(429, { "retry-after": "0" }).end();
      return request.method === "HEAD" ? response.writeHead(405).end() : page(request, response);
    };
    const digests = async (host) => (await images(`${host}/acme/web`)).map(({ digest }) => digest);
    expect(await digests(proxy.host)).toEqual(await digests(open.host));
    expect(proxy.requests.filter((line) => line.includes("/tags/list"))).toHaveLength(4);
  });

  test("a password is used when it is asked for", async () => {
    const name = `${locked.host}/private`;
    expect(await tags(name, {}, login)).toEqual(["1.0.0"]);
    await expect(tags(name)).rejects.toThrow("wants credentials (401 Unauthorized)");
    await expect(tags(name, {}, { ...login, password: "no" })).rejects.toThrow(
      "refused the credentials (401",
    );
  });

  test("a password buys a token, and another when that expires", async () => {
    const asked = [];
    const tokenService = await serveHttp((request, response) => {
      if (request.headers.authorization !== BASIC) return void response.writeHead(401).end();
      response.end(JSON.stringify({ access_token: `token-${asked.push(request.url)}` }));
    });
    const proxy = await registryProxy(open.host);
    proxy.intercept = ({ url, headers }, response) => {
      if (headers.authorization === `Bearer token-${url.includes("/tags/") ? 1 : 2}`) return;
      const challenge = `Bearer realm="${tokenService.url}/token",service="a, b",scope="ignored"`;
      response.writeHead(401, { "www-authenticate": challenge }).end();
    };
    expect(await tags(`${proxy.host}/acme/web`, {}, login)).toHaveLength(4);
    expect(asked).toEqual(Array(2).fill("/token?scope=repository%3Aacme%2Fweb%3Apull&service=a%2C+b"));
    await expect(tags(`${proxy.host}/acme/web`, {}, { ...login, password: "no" })).rejects.toThrow(
      "refused the credentials",
    );
  });

  test("neither a redirect nor a next page takes the password to another host", async () => {
    const [front, storage] = await Promise.all([registryProxy(locked.host), registryProxy(locked.host)]);
    const seen = [];
    storage.intercept = ({ url, headers }, response) => {
      seen.push(headers.authorization);
      if (url.includes("/tags/")) response.end('{"tags":["1.0.0"]}');
      else
        response.writeHead(401, { "www-authenticate": `Bearer realm="http://${storage.host}/token"` }).end();
    };
    front.intercept = ({ url, headers }, response) => {
      if (headers.authorization !== BASIC) return;
      const elsewhere = `http://${storage.host}${url}`;
      if (url.includes("/tags/"))
        response.writeHead(200, { link: `<${elsewhere}>; rel=next` }).end('{"tags":null}');
      if (url.includes("/blobs/")) response.writeHead(307, { location: elsewhere }).end();
    };
    await expect(tags(`${front.host}/private`, {}, login)).rejects.toThrow(`${storage.host} refused`);
    expect(seen).toEqual([undefined, undefined]);
  });

  test.each([
    ["a web page", "/tags/", (response) => response.end("<html>"), "did not answer with a list of tags"],
    ["a huge answer", "/tags/", (response) => response.end(Buffer.alloc(9 << 20)), "larger than 8 MiB"],
    [
      "a redirect loop",
      "/tags/",
      (response) => response.writeHead(302, { location: "list" }).end(),
      "stopped after 5 redirects",
    ],
    ["altered content", "/blobs/", (response) => response.end("{}"), "has another digest"],
    [
      "a failure on the newest tag",
      "/manifests/v2.0.0-rc.1",
      (response) => response.writeHead(500).end(),
      "answered 500",
    ],
  ])("%s is an error", async (_name, part, answer, message) => {
    const proxy = await registryProxy(open.host);
    proxy.intercept = ({ url }, response) => url.includes(part) && answer(response);
    await expect(tags(`${proxy.host}/acme/web`)).rejects.toThrow(message);
  });

  test("an unknown repository is named as one", async () => {
    await expect(tags(`${open.host}/absent`)).rejects.toThrow("404 Not Found, NAME_UNKNOWN");
  });

  test("charts in a registry", async () => {
    const chart = locked.repository("charts/web");
    for (const version of ["1.0.0", "1.1.0+b7", "1.2", "2.0.0"]) await chart.pushChart(version);
    expect(await charts({ repoURL: `oci://${chart.name}`, semverConstraint: "^1" }, login)).toEqual([
      "1.1.0+b7",
      "1.0.0",
    ]);
  });

  test("charts in an index", async () => {
    const { url } = await serveHttp(({ url: path, headers }, response) => {
      if (path !== "/stable/index.yaml" || headers.authorization !== BASIC) response.writeHead(403).end();
      else response.end("entries:\n  web:\n  - version: 1.9.0\n  - version: 1.10\n  - version: v0.1.0\n");
    });
    const fields = { repoURL: `${url}/stable/`, name: "web" };
    expect(await charts(fields, login)).toEqual(["1.10", "1.9.0", "v0.1.0"]);
    await expect(charts(fields)).rejects.toThrow("wants credentials");
  });
});
