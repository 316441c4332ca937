import { createHash } from "node:crypto";
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { reply } from "@slipway/http/testing/server";
import { useServers } from "@slipway/http/testing/servers";
import { startRegistry } from "@slipway/sandbox/servers/registry";
import { finderWith, searched, USED } from "../../clients/credentials/testing/finder.ts";
import { describeWithPrograms } from "../render/testing/programs.ts";
import { runStep } from "../testing/run-step.ts";
import { filesIn, workspaceWith } from "../workspace/testing/tree.ts";
import { OCI_STEPS } from "./index.ts";
import { parseReference } from "./reference.ts";

const INDEX = "application/vnd.oci.image.index.v1+json";
const IMAGE = "application/vnd.oci.image.manifest.v1+json";
const digestOf = (text) => `sha256:${createHash("sha256").update(text).digest("hex")}`;
const DIGEST = digestOf("");

async function run(uses, config, context = {}) {
  const workspace = await workspaceWith({});
  const settings = { maxOciPushMib: 1 };
  const { output } = await runStep(OCI_STEPS[uses], config, { workspace, settings, ...context });
  return output ?? filesIn(workspace, "..");
}
const push = (srcRef, destRef, more = {}, context = {}) =>
  run("oci-push", { srcRef, destRef, ...more }, context);
const pull = async (imageRef, more = {}, context = {}) =>
  (await run("oci-download", { imageRef, outPath: "a", ...more }, context))["files/a"];

test.each([
  ["host:5000/a/b:v1", { isChart: false, name: "host:5000/a/b", version: "v1" }],
  [`host.test/a:v1@${DIGEST}`, { isChart: false, name: "host.test/a", version: DIGEST }],
  ["oci://host.test/a:1.0.0+b", { isChart: true, name: "host.test/a", version: "1.0.0_b" }],
])("%s is %j", (text, reference) => {
  expect(parseReference("ref", text)).toEqual(reference);
});

test.each([
  "host:5000/a",
  "host.test/a:",
  "host.test/a:1+b",
  "host.test/a@sha256:12",
  "u:hunter2@host.test/a:1",
  "host.test/../a:1",
])("%s is refused, and not repeated", (text) => {
  expect(() => parseReference("ref", text)).toThrow(/^invalid config: ref: (?!.*hunter2)/);
});

describeWithPrograms("in a real registry", () => {
  const login = { username: "robot", password: "pass: word" };
  let [open, locked] = [];
  beforeAll(async () => {
    [open, locked] = await Promise.all([startRegistry(), startRegistry({ login })]);
    await open.repository("chart").pushChart("1.0.0+b", Buffer.from("the chart"));
  });
  afterAll(() => Promise.all([open?.close(), locked?.close()]));

  const get = (path, reference) =>
    fetch(`http://${open.host}/v2/${path}/manifests/${reference}`, {
      headers: { accept: `${INDEX}, ${IMAGE}` },
    });
  const manifestOf = async (path, reference) => (await get(path, reference)).json();
  async function putIndex(path, tag, members) {
    const manifests = [];
    for (const member of members)
      manifests.push({
        mediaType: IMAGE,
        size: (await (await get(path, member.digest)).text()).length,
        ...member,
      });
    const body = JSON.stringify({ schemaVersion: 2, mediaType: INDEX, manifests });
    const request = { method: "PUT", headers: { "content-type": INDEX }, body };
    expect((await fetch(`http://${open.host}/v2/${path}/manifests/${tag}`, request)).status).toBe(201);
  }

  test("oci-download takes the layer by tag, digest or type", async () => {
    const repository = open.repository("files");
    const digest = await repository.pushArtifact("v1", "a/config", "a/layer");
    for (const [version, more] of [[":v1"], [`@${digest}`], [":v1", { mediaType: "a/layer" }]])
      expect(await pull(repository.name + version, more)).toBe('{"tag":"v1"}');
    await expect(pull(`${repository.name}:v1`, { mediaType: "b" })).rejects.toThrow(
      "no layer of type b, only a/layer",
    );
    await expect(pull(`${repository.name}:v2`)).rejects.toThrow(/cannot read v2 from .*MANIFEST_UNKNOWN/);
  });

  test("oci-download takes linux/amd64 from an index", async () => {
    const members = [];
    for (const architecture of ["arm64", "amd64"]) {
      const digest = await open.repository("both").pushArtifact(architecture, "a/config", "a/layer");
      members.push({ digest, platform: { os: "linux", architecture } });
    }
    await putIndex("both", "all", members);
    await putIndex("both", "arm", members.slice(0, 1));
    expect(await pull(`${open.host}/both:all`)).toBe('{"tag":"amd64"}');
    await expect(pull(`${open.host}/both:arm`)).rejects.toThrow("no image for linux/amd64");
  });

  test.each(["app", "copy"])("oci-push keeps an index's digest in the repository %s", async (path) => {
    const digest = await open.repository("app").pushIndex(path, [{}, { platform: "linux/arm64" }]);
    const image = `${open.host}/${path}:prod`;
    for (let times = 0; times < 2; times++)
      expect(await push(`${open.host}/app@${digest}`, image)).toEqual({ image, digest, tag: "prod" });
    expect(digestOf(await (await get(path, "prod")).text())).toBe(digest);
    for (const member of (await manifestOf(path, "prod")).manifests)
      expect((await get(path, member.digest)).status).toBe(200);
  });

  test("oci-push annotates an index and its images, and keeps an attestation with its image", async () => {
    const repository = open.repository("noted");
    const digest = await repository.pushImage("image", { annotations: { kept: "yes" } });
    const attestation = await repository.pushArtifact("proof", "a/config", "application/vnd.in-toto+json");
    const describes = (image) => ({
      digest: attestation,
      annotations: { "vnd.docker.reference.digest": image },
    });
    await putIndex("noted", "v1", [{ digest }, describes(digest)]);

    const annotations = { a: "1", "manifest:b": "2", "index:c": "3" };
    const output = await push(`${repository.name}:v1`, `${open.host}/noted-copy:v1`, { annotations });
    const index = await manifestOf("noted-copy", output.digest);
    const image = await manifestOf("noted-copy", index.manifests[0].digest);
    expect([index.annotations, image.annotations]).toEqual([{ c: "3" }, { kept: "yes", a: "1", b: "2" }]);
    expect(index.manifests[1]).toMatchObject(describes(index.manifests[0].digest));

    const single = await push(`${repository.name}:image`, `${repository.name}:same`, {
      annotations: { "index:c": "3" },
    });
    expect(single.digest).toBe(digest);
  });

  test.each([
    ["helm", "oci://"],
    ["image", ""],
  ])("a private repository takes the %s credential", async (type, scheme) => {
    const repoURL = `${scheme}${locked.host}/${type}`;
    const using = (data?) => ({ findCredential: finderWith(type, data && { repoURL, ...data }) });
    const copy = (data?) => push(`oci://${open.host}/chart:1.0.0+b`, `${repoURL}:1.0.0`, {}, using(data));
    await expect(copy()).rejects.toThrow(searched(type));
    await expect(copy({ ...login, password: "wrong" })).rejects.toThrow(USED);
    await copy(login);
    await expect(pull(`${repoURL}:1.0.0`, {}, using())).rejects.toThrow(searched(type));
    expect(await pull(`${repoURL}:1.0.0`, {}, using(login))).toBe("the chart");
  });

  test("oci-push copies nothing over the limit, but tags it in place", async () => {
    const { name } = open.repository("large");
    await open.repository("large").pushChart("1", Buffer.alloc(1 << 20));
    await expect(push(`${name}:1`, `${name}-copy:1`)).rejects.toThrow("over the limit of 1 MiB");
    expect((await get("large-copy", "1")).status).toBe(404);
    expect((await push(`${name}:1`, `${name}:2`)).tag).toBe("2");
    await expect(push(`${name}:1`, `${name}@${DIGEST}`)).rejects.toThrow("destRef: must be REPOSITORY:TAG");
  });
});

describe("with a stand-in for a registry", () => {
  const serve = useServers();
  const layer = { digest: digestOf("good"), size: 4 };
  const manifestWith = (each) => JSON.stringify({ config: layer, layers: [each] });
  async function source(manifest, blob) {
    const { port } = await serve((response, { url }) =>
      response.writeHead(200, { "content-type": IMAGE }).end(url.includes("/manifests/") ? manifest : blob),
    );
    return `127.0.0.1:${port}/a`;
  }

  test.each([
    ["another layer", ":1", manifestWith(layer), "evil", "has another digest"],
    ["a longer layer", ":1", manifestWith(layer), "good and more", "is larger than"],
    ["another manifest", `@${DIGEST}`, manifestWith(layer), "good", "has another digest"],
    ["a huge layer", ":1", manifestWith({ ...layer, size: 101 << 20 }), "good", "larger than 100 MiB"],
    ["a path for a digest", ":1", manifestWith({ ...layer, digest: "../../x" }), "good", "not an OCI"],
    ["a web page", ":1", "<html>", "good", "not an OCI"],
  ])("oci-download refuses %s", async (_name, version, manifest, blob, why) => {
    await expect(pull((await source(manifest, blob)) + version)).rejects.toThrow(why);
  });

  test("oci-push asks for a token that can push, and keeps it from the upload server", async () => {
    const storage = await serve(reply("", 201));
    const registry = await serve((response, { method, url, headers }) => {
      if (url.startsWith("/token")) return response.end('{"token": "granted"}');
      const challenge = { "www-authenticate": `Bearer realm="${registry.url}/token"` };
      if (headers.authorization !== "Bearer granted") return response.writeHead(401, challenge).end();
      if (method === "POST")
        return response.writeHead(202, { location: `${storage.url}/up?sig=a%20b` }).end();
      return response.writeHead(method === "PUT" ? 201 : 403).end();
    });
    await push(`${await source(manifestWith(layer), "good")}:1`, `127.0.0.1:${registry.port}/b:1`);

    expect(registry.requests.map(({ url }) => decodeURIComponent(url))).toContain(
      "/token?scope=repository:b:pull,push",
    );
    expect(registry.requests.at(-1)).toMatchObject({ method: "PUT", url: "/v2/b/manifests/1" });
    expect(storage.requests).toMatchObject([
      { url: `/up?sig=a%20b&digest=${encodeURIComponent(layer.digest)}`, body: "good" },
    ]);
    expect(storage.requests[0].headers.authorization).toBeUndefined();
  });
});
