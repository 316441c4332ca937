import { readdirSync } from "node:fs";
import { beforeAll, expect, test } from "@jest/globals";
import { reply } from "@slipway/http/testing/server";
import { useServers } from "@slipway/http/testing/servers";
import { NO_CREDENTIAL } from "../../../clients/credentials/testing/none.ts";
import { gitServer, withSubmodule } from "../../../clients/git/testing/server.ts";
import { attempt } from "../../git/testing/promotion.ts";
import { filesIn, workspaceWith } from "../../workspace/testing/tree.ts";
import { configMap, serveCharts } from "../testing/charts.ts";
import { describeWithPrograms, render } from "../testing/programs.ts";
import { kindOf, parseRemoteBase } from "./remote-url.ts";

test.each([
  ["https://h.test/a/b//c/d?ref=v1", "https://h.test/a/b", "c/d", "v1"],
  ["https://h.test/a/b/c/d?version=v1", "https://h.test/a/b", "c/d", "v1"],
  ["https://h.test/a/b/c.git/d?ref=x/y&version=v1", "https://h.test/a/b/c.git", "d", "x/y"],
  ["https://h.test/a/b.git//c", "https://h.test/a/b.git", "c", "HEAD"],
  ["git::https://h.test/a/b", "https://h.test/a/b", "", "HEAD"],
  ["https://h.test/org/project/_git/b/c", "https://h.test/org/project/_git/b", "c", "HEAD"],
  ["github.com/a/b/c?ref=v1", "https://github.com/a/b", "c", "v1"],
  ["git@github.com:a/b.git/c", "git@github.com:a/b.git", "c", "HEAD"],
  ["ssh://git@h.test:2222/a/b//c", "ssh://git@h.test:2222/a/b", "c", "HEAD"],
])("%s is in %s", (reference, url, path, ref) => {
  expect(parseRemoteBase(reference)).toMatchObject({ address: { url }, path, ref });
});

test.each(["--upload-pack=x", "a:refs/heads/b", "a%0Ab", "*"])("the ref %s is refused", (ref) => {
  expect(() => parseRemoteBase(`https://h.test/a/b?ref=${ref}`)).toThrow("not a branch, tag or commit");
});

test.each([
  ["https://h.test/a/b/c.yaml?ref=v1", "file"],
  ["https://h.test/a/b//c", "repository"],
  ["github.com/a/b", "repository"],
  ["https://h.test/a/b/c", "either"],
])("%s is: %s", (reference, kind) => {
  expect(kindOf(reference)).toBe(kind);
});

describeWithPrograms("kustomize-build with remote references", () => {
  const serve = useServers();
  let [server, bases, first] = [];
  beforeAll(async () => {
    server = await gitServer();
    const listing = (entry) => `resources: ["${entry}"]`;
    bases = await server.createRepository("org/bases", {
      "web/kustomization.yaml": listing("../map.yaml"),
      "map.yaml": configMap("old"),
      "nested/kustomization.yaml": listing(`${server.url}/org/bases//web?ref=v1`),
      "loop/kustomization.yaml": listing(`${server.url}/org/bases//loop?submodules=false`),
      "thief/kustomization.yaml": listing("../../../private.yaml"),
    });
    first = await bases.head();
    await bases.tag("v1", { message: "One" });
    await bases.commit({ "map.yaml": configMap("new") });
  });

  async function build(kustomization, context = server.access) {
    const files = { "app/kustomization.yaml": kustomization, "private.yaml": configMap("private") };
    const workspace = await workspaceWith(files);
    await render(workspace, "kustomize-build", { path: "app", outPath: "all.yaml" }, context);
    const { "all.yaml": output, ...others } = filesIn(workspace);
    expect(others).toEqual(files);
    expect(readdirSync(workspace.privateDir)).toEqual([]);
    return output;
  }

  test.each([
    ["the default branch", () => ".git//web", "new"],
    ["a tag, with no mark between repository and path", () => "/web?ref=v1", "old"],
    ["a commit", () => `//web?ref=${first}`, "old"],
    ["a base that has a remote base", () => "//nested?ref=main", "old"],
  ])("builds %s", async (_name, rest, name) => {
    const output = await build(`\uFEFFnamePrefix: a-\r\nresources:\r\n- ${server.url}/org/bases${rest()}`);
    expect(output).toContain(`name: a-${name}\n`);
  });

  test("checks out a base's submodules", async () => {
    const { url } = await withSubmodule(server, "org/parent", bases.url, first);
    expect(await build(`resources: ["${url}//lib/web"]`)).toContain("name: old\n");
  });

  test("pulls the charts of a kustomization that also has remote references", async () => {
    const [charts, values] = [await serveCharts(), await serve(reply("size: large"))];
    const chart = `{name: db, version: 1.0.0, repo: "${charts.url}", releaseName: r, valuesFile: "${values.url}/v"}`;
    expect(await build(`helmCharts: [${chart}]`, { findCredential: charts.findCredential })).toContain(
      '{"size":"large"}',
    );
  });

  test("downloads a resource and a patch, and leaves the same URL in another field", async () => {
    const { url } = await serve((response, request) =>
      response.end(configMap("a", request.url === "/map" ? "{a: b}" : "{c: d}")),
    );
    const output = await build(
      `resources:\n- >-\n  ${url}/map\npatches: [{path: "${url}/patch.yaml"}]\ncommonAnnotations: {from: "${url}/map"}`,
    );
    expect(output).toContain("  a: b\n  c: d\n");
    expect(output).toContain(`from: ${url}/map\n`);
  });

  test.each([
    ["//thief", 'the path "../../private.yaml" leaves the working directory'],
    ["//../..", "leaves the working directory"],
    ["//gone", "HEAD has no directory gone"],
    ["//web?ref=v9", "v9"],
    ["/web?ref=v9", "as a file, the server answered HTTP 401; as a repository"],
    ["//loop?submodules=false", "or make a loop"],
  ])("refuses the base %s", async (rest, why) => {
    await expect(build(`resources: ["${server.url}/org/bases${rest}"]`)).rejects.toThrow(why);
  });

  test.each([
    [reply("", 404), "the server answered HTTP 404"],
    [
      (response) => response.writeHead(200, { "content-type": "text/html" }).end(),
      "the server answered with a web page",
    ],
    [
      (response) => response.writeHead(200, { "content-length": 33 << 20 }).end("a"),
      "the reply is larger than 32 MiB",
    ],
    [reply("#".repeat(2 << 20)), "the remote bases and files take more than 1 MiB (--max-repository-mib)"],
  ])("names a file that it cannot take, without its secrets (%#)", async (handler, why) => {
    const { url } = await serve(handler);
    const kustomization = `resources: ["${url.replace("//", "//u:hunter2@")}/a.yaml?token=hunter2"]`;
    await expect(build(kustomization, { settings: { maxRepositoryMib: 1 } })).rejects.toMatchObject({
      message: `app/kustomization.yaml: ${url}/a.yaml: ${why}`,
    });
  });

  test("refuses a URL that only an alias brings into its field", async () => {
    const { url } = await serve(reply(configMap("a")));
    await expect(build(`commonAnnotations: {a: &a "${url}/a.yaml"}\nresources: [*a]`)).rejects.toThrow(
      "with no alias",
    );
  });

  test("a base borrows the checkout's credential, but not a shared one, and not on another server", async () => {
    const other = await gitServer({ password: server.password });
    await other.createRepository("org/bases", { "kustomization.yaml": "namePrefix: a" });
    const app = await server.createRepository("org/app", {
      "near/kustomization.yaml": `resources: ["${bases.url}//web"]`,
      "far/kustomization.yaml": `resources: ["${other.url}/org/bases.git"]`,
    });
    const { workspace, clone } = await attempt(server);
    await clone(app);
    const { username, password } = server;
    const buildWith = (dir, isShared) =>
      render(
        workspace,
        "kustomize-build",
        { path: `out/${dir}`, outPath: "all.yaml" },
        {
          findCredential: async (_type, url) =>
            url === app.url ? { kind: "password", username, password, isShared } : NO_CREDENTIAL,
        },
      );

    await expect(buildWith("near", true)).rejects.toThrow("no credential was sent");
    await expect(buildWith("far", false)).rejects.toThrow("no credential was sent");
    await buildWith("near", false);
    expect(filesIn(workspace)["all.yaml"]).toContain("name: new\n");
  });
});
