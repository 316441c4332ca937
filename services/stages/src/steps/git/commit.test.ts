import { spawnSync } from "node:child_process";
import { expect, test } from "@jest/globals";
import { gitServer } from "../../clients/git/testing/server.ts";
import { scratchDir } from "../../model/testing/scratch-dir.ts";
import { attempt } from "./testing/promotion.ts";

const server = await gitServer();
let count = 0;

async function cloned(context = {}, config = {}) {
  const repository = await server.createRepository(`r${count++}`, { a: "1" });
  const promotion = await attempt(server, context);
  await promotion.clone(repository, {}, config);
  return { repository, ...promotion };
}

const named = (name) => ({ name, email: `${name}@example.com` });
const clusterWith = (gitClient, secret?) => ({
  cluster: { get: async () => ({ spec: { gitClient } }), live: { get: async () => secret } },
  settings: { namespace: "slipway-system", systemNamespace: "system" },
});

test.concurrent("a message stays as it was written, above the trailer", async () => {
  const { repository, commit, push } = await cloned();
  const message = "--amend $(id) `id`\n\n# Heading é";
  const { output } = await commit({ a: "2" }, { message });
  await push();
  expect((await repository.log())[0]).toEqual({
    id: output.commit,
    author: "Slipway <slipway@localhost>",
    committer: "Slipway <slipway@localhost>",
    message: `${message}\n\nSlipway-Promotion: shop/test.01 uid-1 "commit"`,
  });
});

test.concurrent("no change is skipped, with the commit that is there", async () => {
  const { repository, commit } = await cloned();
  expect(await commit({ a: "1" }, { message: "" })).toMatchObject({
    status: "Skipped",
    output: { commit: await repository.head() },
  });
});

test.concurrent("with no message, the commit names the Stage", async () => {
  const { repository, commit, push } = await cloned();
  await commit({ a: "2" }, {});
  await push();
  expect((await repository.log())[0].message).toMatch(/^Promote to test\n/);
});

test.concurrent("messageFromSteps joins the messages that there are", async () => {
  const outputs = { one: { commitMessage: "One\n" }, quiet: {}, two: { commitMessage: "Two" } };
  const { repository, commit, push } = await cloned({ outputOf: (alias) => outputs[alias] });
  await expect(commit({ a: "2" }, { messageFromSteps: ["quiet"] })).rejects.toThrow("no step among quiet");
  await commit({}, { messageFromSteps: ["one", "quiet", "skipped", "two"] });
  await push();
  expect((await repository.log())[0].message).toMatch(/^One\n\nTwo\n\nSlipway/);
});

test.concurrent.each([
  ["the ClusterConfig", undefined, undefined, ["cluster", "cluster"]],
  ["git-clone", named("clone"), undefined, ["clone", "clone"]],
  ["git-commit", undefined, named("commit"), ["commit", "commit"]],
])("the author can come from %s", async (_name, ofClone, author, expected) => {
  const { repository, commit, push } = await cloned(clusterWith(named("cluster")), { author: ofClone });
  await commit({ a: "2" }, { message: "M", author });
  await push();
  const [made] = await repository.log();
  expect([made.author, made.committer]).toEqual(expected.map((name) => `${name} <${name}@example.com>`));
});

test.concurrent("adopting the commit of one directory keeps the changes in the others", async () => {
  const first = await cloned();
  const files = { "one/a": "1", "two/b": "2" };
  const { output } = await first.commit(files, { path: "out/one", message: "One" });
  await first.push();

  const again = await attempt(server);
  await again.clone(first.repository);
  expect(await again.commit({ ...files, "one/c": "3" }, { path: "out/one", message: "One" })).toMatchObject({
    output,
  });
  await again.commit({}, { path: "out/two", message: "Two" }, "second");
  await again.push();
  expect(await first.repository.files()).toEqual({ a: "1", ...files });
});

test.concurrent("a .git among the files does not steer git", async () => {
  const { repository, commit, push } = await cloned();
  await commit({ a: "2", ".git/HEAD": "ref: refs/heads/x\n", ".git/config": "not a config file" });
  await push();
  expect(await repository.files()).toEqual({ a: "2" });
});

test.concurrent("git-tag leaves another's tag alone unless it is forced", async () => {
  const repository = await server.createRepository("tagged", { a: "1" });
  await repository.tag("v1");
  const { clone, commit, run, push } = await attempt(server);
  await clone(repository);
  expect(await run("tag", { path: "out", tag: "v1" })).toMatchObject({ status: "Succeeded" });

  const { output } = await commit({ a: "2" });
  await expect(run("tag", { path: "out", tag: "v1" })).rejects.toThrow("is already on commit");
  await run("tag", { path: "out", tag: "v1", message: "Moved", force: true });
  await push({ tag: "v1", force: true });
  expect(await repository.head("v1")).toBe(output.commit);
  expect(await repository.git(["cat-file", "tag", "v1"])).toContain("\n\nMoved\n");
});

test.concurrent("a missing signing key is an error, not an unsigned commit", async () => {
  const { commit } = await cloned(clusterWith({ ...named("cluster"), signingKeySecret: { name: "gone" } }));
  await expect(commit({ a: "2" })).rejects.toThrow("Secret system/gone");
});

const hasGpg = process.env.CI || spawnSync("gpg", ["--version"]).status === 0;
(hasGpg ? test : test.skip)("signs commits, rebased commits and tags (needs gpg)", async () => {
  const env = { ...process.env, GNUPGHOME: scratchDir() };
  const gpg = (...args) =>
    spawnSync("gpg", ["--batch", "--passphrase=", ...args], { env, encoding: "utf8" }).stdout;
  gpg("--quick-generate-key", "cluster@example.com", "ed25519", "sign");
  const secret = {
    data: { signingKey: btoa(gpg("--armor", "--export-secret-keys").replaceAll("\n", "\r\n")) },
  };
  const { repository, commit, push, run } = await cloned(
    clusterWith({ ...named("cluster"), signingKeySecret: { name: "key" } }, secret),
  );

  const author = { ...named("public"), signingKey: gpg("--armor", "--export") };
  await expect(commit({ a: "2" }, { message: "M", author })).rejects.toThrow("not an OpenPGP private key");

  await commit({ a: "2" });
  await push({ targetBranch: "as-made" });
  await repository.commit({ b: "1" });
  await push();
  await run("tag", { path: "out", tag: "v1" });
  await push({ tag: "v1" });
  const verify = (...args) => spawnSync("git", ["--git-dir", repository.dir, ...args], { env }).status;
  expect([
    verify("verify-commit", "as-made", "main"),
    verify("verify-tag", "v1"),
    verify("verify-commit", "main^"),
  ]).toEqual([0, 0, 1]);
});
