import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { gitServer } from "../../clients/git/testing/server.ts";
import { attempt, subjects } from "./testing/promotion.ts";

/** By repository: what happens as a push arrives. */
const onPush = new Map();
const server = await gitServer({
  // A password adds a request and two helpers to every command. The tests of git-clone push with one.
  anonymous: true,
  async intercept({ method, url }) {
    if (method === "POST" && url.endsWith("/git-receive-pack"))
      await onPush.get(`${server.url}${url.replace(/\/[^/]+$/, "")}`)?.();
  },
});
const GENERATED = "kargo/promotion/test.01";
let count = 0;
const newRepository = () => server.createRepository(`r${count++}`, { a: "1" });

async function committed(repository, files = { a: "2" }, context = {}) {
  const promotion = await attempt(server, context);
  await promotion.clone(repository);
  return { ...promotion, made: await promotion.commit(files) };
}

test.concurrent("rebases on what came since the clone, and again after losing a race", async () => {
  const repository = await newRepository();
  const { push } = await committed(repository);
  await repository.commit({ b: "1" }, { message: "Before" });
  onPush.set(
    repository.url,
    () => onPush.delete(repository.url) && repository.commit({ c: "1" }, { message: "During" }),
  );

  const { output } = await push({ provider: "gitlab" });
  const commit = await repository.head();
  expect(output).toEqual({
    commit,
    branch: "main",
    commitURL: `${repository.url.slice(0, -4)}/-/commit/${commit}`,
  });
  expect(await subjects(repository)).toEqual(["Promote", "During", "Before", "Start"]);
});

test.concurrent("gives up after maxAttempts", async () => {
  const repository = await newRepository();
  onPush.set(repository.url, () => repository.commit({}));
  await expect((await committed(repository)).push({ maxAttempts: 2 })).rejects.toThrow("each of 2 attempts");
  expect(await subjects(repository)).toEqual(["Update", "Update", "Start"]);
});

test.concurrent("Promotions to one branch take turns, and so need one attempt each", async () => {
  const repository = await newRepository();
  const all = await Promise.all(["x", "y", "z"].map((uid) => committed(repository, { [uid]: "1" }, { uid })));
  await Promise.all(all.map(({ push }) => push({ maxAttempts: 1 })));
  expect(await repository.files()).toEqual({ a: "1", x: "1", y: "1", z: "1" });
});

test.concurrent("a conflict fails and changes nothing, and force overrides it", async () => {
  const repository = await newRepository();
  const { push, files, made } = await committed(repository);
  const theirs = await repository.commit({ a: "3" });
  expect(await push()).toEqual({
    status: "Failed",
    message: "the changes conflict with those on main, in a",
  });
  expect([await repository.head(), files()]).toEqual([theirs, { a: "2" }]);

  await push({ force: true });
  expect(await repository.head()).toBe(made.output.commit);
});

test.concurrent("a server's rejection is passed on, and not retried", async () => {
  const repository = await newRepository();
  mkdirSync(join(repository.dir, "hooks"));
  writeFileSync(join(repository.dir, "hooks/pre-receive"), "#!/bin/sh\necho main is protected\nexit 1\n", {
    mode: 0o755,
  });
  let pushes = 0;
  onPush.set(repository.url, () => pushes++);
  await expect((await committed(repository)).push()).rejects.toThrow("main is protected");
  expect(pushes).toBe(1);
});

test.concurrent("a rejection of a Promotion's second push is not taken for a lost race", async () => {
  const repository = await newRepository();
  const { commit, push } = await committed(repository);
  await push();
  mkdirSync(join(repository.dir, "hooks"));
  writeFileSync(join(repository.dir, "hooks/pre-receive"), "#!/bin/sh\necho frozen\nexit 1\n", {
    mode: 0o755,
  });
  await commit({ b: "2" }, { message: "More" }, "second");
  await expect(push({ maxAttempts: 1 })).rejects.toThrow("frozen");
});

test.concurrent("a checkout of a commit needs to be told where to go", async () => {
  const repository = await newRepository();
  const { clone, commit, push } = await attempt(server);
  await clone(repository, { commit: await repository.head() });
  await commit({ a: "2" });
  await expect(push()).rejects.toThrow("is on no branch");
  await expect(push({ targetBranch: "--mirror" })).rejects.toThrow("is not a valid branch name");
  await expect(push({ tag: "v1" })).rejects.toThrow("there is no tag v1");
  await push({ targetBranch: "new" });
  expect(await repository.files("new")).toEqual({ a: "2" });
});

test.concurrent("a tag that somebody pushed meanwhile is not moved", async () => {
  const repository = await newRepository();
  const { run, push } = await committed(repository);
  await run("tag", { path: "out", tag: "v1" });
  await repository.tag("v1");
  await expect(push({ tag: "v1" })).rejects.toThrow("is already on commit");
  expect(await repository.head("v1")).toBe(await repository.head());
});

describe("starting over", () => {
  /** Each run writes something else, as a step that renders the time would. */
  async function promote(repository, { stopAfter = Infinity, target = {}, uid = "uid-1" } = {}) {
    const { clone, commit, push, run } = await attempt(server, { uid });
    await clone(repository);
    const steps = [
      () => commit({ a: `run ${count++}` }, { message: "One" }, "one"),
      () => push(target),
      () => commit({ b: `run ${count++}` }, { message: "Two" }, "two"),
      () => push(target),
      () => run("tag", { path: "out", tag: uid }),
      () => push({ tag: uid }),
    ];
    const outcomes = [];
    for (const step of steps.slice(0, stopAfter)) outcomes.push(await step());
    return outcomes;
  }

  describe.each([
    ["main", {}],
    [GENERATED, { generateTargetBranch: true }],
  ])("on %s", (branch, target) => {
    test.concurrent("after the first push, only the second commit is made", async () => {
      const repository = await newRepository();
      const [first] = await promote(repository, { target, stopAfter: 2 });
      expect((await promote(repository, { target }))[0]).toEqual(first);
      expect(await subjects(repository, branch)).toEqual(["Two", "One", "Start"]);
      expect(await repository.head(`${branch}^`)).toBe(first.output.commit);
    });

    test.concurrent("after the last push, no ref moves, even though others have committed", async () => {
      const repository = await newRepository();
      const outcomes = await promote(repository, { target });
      for (const name of new Set(["main", branch])) await repository.commit({ c: name }, { branch: name });
      const refs = await repository.git(["for-each-ref"]);

      // The first push now reports the second's commit, so a step after it never deploys an older one.
      expect(await promote(repository, { target })).toEqual(outcomes.with(1, outcomes[3]));
      expect(await repository.git(["for-each-ref"])).toBe(refs);
    });
  });

  test.concurrent("a pull request's branch keeps its head after a squash merge", async () => {
    const repository = await newRepository();
    const options = { target: { generateTargetBranch: true }, stopAfter: 2 };
    const outcomes = await promote(repository, options);
    const [{ id, message }] = await repository.log(GENERATED);
    await repository.commit(await repository.files(GENERATED), { message });

    expect((await promote(repository, options))[1]).toEqual(outcomes[1]);
    expect(await repository.head(GENERATED)).toBe(id);
  });

  test.concurrent("two attempts that overlap make one commit", async () => {
    const repository = await newRepository();
    const [old, fresh] = [await committed(repository, { a: "2" }), await committed(repository, { a: "3" })];
    const pushed = await old.push();
    expect(await fresh.push()).toEqual(pushed);
    expect(await subjects(repository)).toEqual(["Promote", "Start"]);
  });

  test.concurrent("a later Promotion of the same name adopts nothing", async () => {
    const repository = await newRepository();
    for (const uid of ["uid-1", "uid-2"]) await promote(repository, { stopAfter: 2, uid });
    expect(await subjects(repository)).toEqual(["One", "One", "Start"]);
  });
});
