// `github-push` with real git and gpg, and a stand-in for GitHub's API.
import { spawnSync } from "node:child_process";
import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from "@jest/globals";
import { finderWith, searched } from "../../services/stages/src/clients/credentials/testing/finder.ts";
import { startGitHubStandIn } from "../../services/stages/src/clients/github/testing/stand-in.ts";
import { errorReply } from "../../services/stages/src/clients/hosting/testing/host-stand-in.ts";
import { scratchDir } from "../../services/stages/src/model/testing/scratch-dir.ts";
import { attempt, subjects } from "../../services/stages/src/steps/git/testing/promotion.ts";

const hasGpg = process.env.CI || spawnSync("gpg", ["--version"]).status === 0;
const withGpg = hasGpg ? test : test.skip;

const [COPY, MOVE] = [/commits$/, /git\/refs/];
const APP = "shop[bot] <bot@example.com>";
const GENERATED = "kargo/promotion/test.01";

function withKey(name) {
  const env = { ...process.env, GNUPGHOME: scratchDir() };
  const gpg = (...args) =>
    spawnSync("gpg", ["--batch", "--passphrase=", ...args], { env, encoding: "utf8" }).stdout;
  const email = `${name}@example.com`;
  gpg("--quick-generate-key", email, "ed25519", "sign");
  return { name, email, signingKey: gpg("--armor", "--export-secret-keys") };
}

let host, hosted, git, signer;
beforeAll(async () => {
  host = await startGitHubStandIn({ anonymous: true });
  signer = withKey("signer");
});
afterAll(() => host.close());
beforeEach(async () => {
  host.calls = [];
  hosted = await host.createRepository(`acme/shop${host.repositories.size}`, { a: "1" });
  ({ git } = hosted);
});
afterEach(async () => {
  expect(host.violations).toEqual([]);
  expect(await git.git(["for-each-ref", "refs/slipway"])).toBe("");
});

/** A Promotion that has cloned and committed. */
async function committed({ author = signer, config = {}, ...context } = {}) {
  const findCredential = async () => ({ kind: "password", username: "bot", password: host.password });
  const promotion = await attempt({ access: { findCredential } }, context);
  await promotion.clone(hosted, {}, { ...config, ...(author && { author }) });
  const { output } = await promotion.commit({ a: "2" });
  const push = (more) => promotion.run("github-push", { path: "out", ...more });
  return { ...promotion, made: output.commit, push };
}

withGpg.each([false, true])(
  "has GitHub sign each commit, and builds on the copies; blobless: %s",
  async (blobless) => {
    const { commit, push, run, write, files } = await committed({ config: { blobless } });
    const ann = { name: "Ann", email: "ann@example.com" };
    await commit({ b: "1" }, { message: "Second\n\né $(id)", author: ann }, "second");
    write({ uncommitted: "1" });

    const { output } = await push();
    const [second, first] = await git.log();
    const commitURL = `${hosted.url.slice(0, -4)}/commit/${second.id}`;
    expect(output).toEqual({ commit: second.id, branch: "main", commitURL });
    expect(hosted.verified).toEqual([first.id, second.id]);
    expect([first.author, second.author]).toEqual([APP, APP]);
    expect(first.message).toMatch(/^Promote\n\nSlipway-Promotion: .*$/);
    expect(second.message).toMatch(
      /^Second\n\né \$\(id\)\n\nSlipway-Promotion: .*\nCo-authored-by: Ann <ann@example.com>$/,
    );
    expect(await git.files()).toEqual({ a: "2", b: "1" });
    expect(files()).toEqual({ a: "2", b: "1", uncommitted: "1" });
    expect((await run("tag", { path: "out", tag: "v1" })).output.commit).toBe(second.id);
  },
);

withGpg("leaves the commits that another key signed to their authors", async () => {
  const { commit, push } = await committed();
  await commit({ b: "1" }, { message: "Second", author: withKey("other") }, "second");
  await push();
  const [second, first] = await git.log();
  expect(hosted.verified).toEqual([first.id]);
  expect(second).toMatchObject({
    author: "other <other@example.com>",
    committer: "other <other@example.com>",
  });
});

test("pushes the commit as it is, and says so, if there is no signing key", async () => {
  const { push, made } = await committed({ author: null });
  expect(await push()).toMatchObject({
    status: "Succeeded",
    message: expect.stringContaining("no signing key"),
    output: { commit: made },
  });
  expect([await git.head(), host.calls]).toEqual([made, []]);
});

withGpg("rebases on what came since the clone, and again after losing a race", async () => {
  const { push } = await committed();
  const before = await git.commit({ b: "1" }, { message: "Before" });
  host.spoil(MOVE, { before: () => git.commit({ c: "1" }, { message: "During" }) });
  const { output } = await push();
  expect(await subjects(git)).toEqual(["Promote", "During", "Before", "Start"]);
  expect([await git.head(), await git.head("main~2")]).toEqual([output.commit, before]);
  expect(hosted.verified).toContain(output.commit);
});

withGpg("fails on a conflict, and overwrites it only with force", async () => {
  const { push } = await committed();
  await git.commit({ a: "9" });
  expect(await push()).toMatchObject({ status: "Failed", message: expect.stringContaining("conflict") });
  await push({ force: true });
  expect(await subjects(git)).toEqual(["Promote", "Start"]);
  expect(hosted.verified).toEqual([await git.head()]);
});

withGpg("creates a branch, which a Promotion that starts over leaves alone", async () => {
  const first = await (await committed()).push({ generateTargetBranch: true });
  expect(first.output).toMatchObject({ branch: GENERATED, commit: await git.head(GENERATED) });
  expect(await (await committed()).push({ generateTargetBranch: true })).toEqual(first);
  expect(hosted.verified).toEqual([first.output.commit]);
  expect(await git.head(`${GENERATED}^`)).toBe(await git.head());
});

withGpg("copies no commit that is on a branch already", async () => {
  await (await committed({ uid: "earlier" })).run("push", { path: "out" });
  const { commit, push } = await committed();
  await commit({ b: "1" });
  await push({ targetBranch: "new" });
  expect(await git.head("new^")).toBe(await git.head());
  expect(hosted.verified).toEqual([await git.head("new")]);
});

withGpg.each([
  ["GitHub is down", COPY, { reply: { status: 502 } }],
  ["the reply to moving the branch is lost", MOVE, { hangUp: "late" }],
])("ends with one commit when %s", async (_name, route, fault) => {
  const { push, run } = await committed();
  host.spoil(route, fault);
  expect(await push()).toMatchObject({ status: "Running" });
  const { output } = await push();
  expect(await subjects(git)).toEqual(["Promote", "Start"]);
  expect([output.commit]).toEqual(hosted.verified);
  expect((await run("tag", { path: "out", tag: "v1" })).output.commit).toBe(await git.head());
});

withGpg(
  "tries again while GitHub does not know the pushed files, but not on a protected branch",
  async () => {
    const { push } = await committed();
    host.spoil(COPY, { reply: errorReply(422, "Tree SHA does not exist") });
    host.spoil(MOVE, { reply: errorReply(422, "Changes must be made through a pull request.") });
    await expect(push()).rejects.toThrow("must be made through a pull request");
    expect(await subjects(git)).toEqual(["Start"]);
  },
);

withGpg("deletes its staging ref when the Promotion is terminated", async () => {
  const termination = new AbortController();
  const { push } = await committed({ signal: termination.signal });
  let staged;
  const terminate = async () => {
    staged = await git.git(["for-each-ref", "refs/slipway"]);
    termination.abort(new Error("terminated"));
  };
  host.spoil(COPY, { before: terminate, hangUp: "early" });
  await expect(push()).rejects.toThrow("terminated");
  expect(staged).toContain("refs/slipway/staging/uid-1");
});

withGpg("refuses more commits than GitHub would take in a minute", async () => {
  await git.commit({ c: "1" }, { branch: "other", from: "main" });
  for (let i = 0; i < 50; i++) await git.commit({ b: `${i}` });
  const { push } = await committed();
  await expect(push({ targetBranch: "other" })).rejects.toThrow("more than 50 new commits");
  expect(host.calls).toEqual([]);
});

withGpg("says where it looked for a token", async () => {
  const { push } = await committed({ findCredential: finderWith("git") });
  await expect(push()).rejects.toThrow(searched("git"));
});
