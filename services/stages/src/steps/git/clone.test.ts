import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { NO_CREDENTIAL } from "../../clients/credentials/testing/none.ts";
import { gitServer, withSubmodule } from "../../clients/git/testing/server.ts";
import { attempt, filesIn, subjects } from "./testing/promotion.ts";

const server = await gitServer();
const FILES = { top: "1", "apps/a/x": "1", "apps/b/x": "1", "--odd*/x": "1" };
const repository = await server.createRepository("shop", FILES, { branch: "trunk" });
const first = await repository.head("trunk");
await repository.tag("42", { ref: "trunk", message: "Annotated" });
const second = await repository.commit({ top: "2" }, { branch: "trunk" });
const unlisted = await repository.commit({ top: "3" }, { branch: "pull", from: "trunk" });
await repository.git(["update-ref", "refs/pull/1/head", unlisted]);
await repository.git(["update-ref", "-d", "refs/heads/pull"]);

test.concurrent.each([false, true])(
  "checks out each entry from one clone (blobless: %s)",
  async (blobless) => {
    const { run, files, workspace } = await attempt(server);
    const checkout = [
      { path: "./default" },
      { path: "branch", branch: "trunk", as: "named" },
      { path: "tag", tag: 42 },
      { path: "deep/short", commit: first.slice(0, 8) },
      { path: "unlisted", commit: unlisted },
    ];
    expect((await run("clone", { repoURL: repository.url, checkout, blobless })).output).toEqual({
      commits: { "./default": second, named: second, tag: first, "deep/short": first, unlisted },
    });
    expect([files("tag"), files("branch").top, files("unlisted").top]).toEqual([FILES, "2", "3"]);
    expect(JSON.stringify(filesIn(workspace.privateDir))).not.toContain(server.password);
  },
);

test.concurrent("a sparse checkout commits what is written, and keeps what it left out", async () => {
  const own = await server.createRepository("sparse", FILES);
  const { run, clone, commit, push, files } = await attempt(server);
  await clone(own, { sparse: ["./apps/a/", "--odd*"] }, { blobless: true });
  expect(Object.keys(files()).sort()).toEqual(["--odd*/x", "apps/a/x", "top"]);

  await run("clear", { path: "out" });
  await own.commit({ "apps/b/x": "2" });
  await commit({ "apps/a/y": "1", "new/z": "1" });
  await push();
  expect(await own.files()).toEqual({ "apps/a/y": "1", "apps/b/x": "2", "new/z": "1" });
});

test.concurrent(
  "two Promotions that create one branch agree on it, even in an empty repository",
  async () => {
    const own = await server.createRepository("empty");
    const create = async (name) => {
      const author = { name, email: "a@example.com" };
      return (await (await attempt(server)).clone(own, { branch: "stage/test", create: true }, { author }))
        .output;
    };
    const outputs = await Promise.all([create("A"), create("B")]);
    const commits = { out: await own.head("stage/test") };
    expect(outputs).toEqual([{ commits }, { commits }]);
    expect([await subjects(own, "stage/test"), await own.files("stage/test")]).toEqual([
      ["Initial commit"],
      {},
    ]);
  },
);

test.concurrent("a dry run creates a missing branch only in its own clone", async () => {
  const own = await server.createRepository("dry", { a: "1" });
  const { clone, commit } = await attempt(server, { isDryRun: true });
  await clone(own, { branch: "stage/test", create: true });
  expect(await commit({ b: "2" })).toMatchObject({ status: "Succeeded" });
  expect(await own.branches()).toEqual(["main"]);
});

test.concurrent("a retry replaces its own checkout, and no step overwrites another's", async () => {
  const { run, clone, write, files, workspace } = await attempt(server);
  await clone(repository, { tag: "42" });
  write({ stray: "1" });
  await clone(repository, { tag: "42" });
  expect(files()).toEqual(FILES);

  const other = (path) => run("clone", { repoURL: repository.url, checkout: [{ path }] }, "other");
  await expect(other("out")).rejects.toThrow("is not empty");
  await expect(other("out/inner")).rejects.toThrow("is inside another checkout");
  rmSync(join(workspace.root, "out"), { recursive: true });
  expect((await other("out")).output).toEqual({ commits: { out: second } });
});

test.concurrent.each([
  [{ branch: "gone" }, 'has no branch "gone"'],
  [{ tag: "gone" }, 'has no tag "gone"'],
  [{ commit: "abcdef0" }, "has no commit abcdef0"],
  [{ commit: "--all" }, "is not a valid"],
  [{ branch: "a:refs/heads/trunk", create: true }, "is not a valid branch name"],
  [{ branch: "trunk", tag: "42" }, "only one of branch, commit and tag"],
  [{ sparse: ["../up"] }, "must be a directory inside the repository"],
  [{ path: "../private" }, "leaves the working directory"],
])("%j is refused", async (checkout, message) => {
  await expect((await attempt(server)).clone(repository, checkout)).rejects.toThrow(message);
});

test.concurrent("git-clear removes links without following them, and only in a checkout", async () => {
  const own = await server.createRepository("linked", { ".hidden": "1", link: { linkTo: "../src" } });
  const { run, files } = await attempt(server);
  await run("clone", { repoURL: own.url, checkout: [{ path: "src" }, { path: "out" }] });
  await run("clear", { path: "./out/" });
  expect([files("out"), files("src")[".hidden"]]).toEqual([{}, "1"]);
  await expect(run("clear", { path: "." })).rejects.toThrow("was not checked out by a git-clone step");
});

describe("submodules", () => {
  test.concurrent("on the same server are fetched with the parent's password, and stay links", async () => {
    const middle = await withSubmodule(server, "middle", repository.url, first);
    const parent = await withSubmodule(server, "parent", "../middle.git", await middle.head());
    const findCredential = async (type, url) =>
      url === parent.url ? server.access.findCredential(type, url) : NO_CREDENTIAL;
    const { clone, commit, push, files } = await attempt(server, { findCredential });
    await clone(parent, {}, { recurseSubmodules: true });
    expect(files("out/lib/lib")).toEqual(FILES);

    await commit({ added: "1" });
    await push();
    expect(await parent.git(["ls-tree", "-r", "--name-only", "main"])).toBe(".gitmodules\nadded\nlib\n");
  });

  test.concurrent("are not fetched with a shared password that was found for the parent", async () => {
    const parent = await withSubmodule(server, "prying", repository.url, first);
    const findCredential = async (type, url) =>
      url === parent.url
        ? { ...(await server.access.findCredential(type, url)), isShared: true }
        : NO_CREDENTIAL;
    const { clone } = await attempt(server, { findCredential });
    await expect(clone(parent, {}, { recurseSubmodules: true })).rejects.toThrow(
      "authentication is required",
    );
  });

  test.concurrent("on another server are not sent that password", async () => {
    const sent = [];
    const other = await gitServer({ intercept: ({ headers }) => void sent.push(headers.authorization) });
    const library = await other.createRepository("library", { a: "1" });
    const parent = await withSubmodule(server, "elsewhere", library.url, await library.head());
    await expect((await attempt(server)).clone(parent, {}, { recurseSubmodules: true })).rejects.toThrow(
      "authentication is required",
    );
    expect(sent).toEqual([undefined]);
  });

  test.concurrent("cannot be local directories", async () => {
    const parent = await withSubmodule(server, "local", repository.dir, first);
    await expect((await attempt(server)).clone(parent, {}, { recurseSubmodules: true })).rejects.toThrow(
      "URL must be https://",
    );
  });
});
