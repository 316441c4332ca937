import { beforeAll, describe, expect, test } from "@jest/globals";
import { randomUUID } from "node:crypto";
import { inlineWorkers } from "@slipway/workers/testing";
import { TASKS } from "../../../tasks.ts";
import { gitServer } from "../../../clients/git/testing/server.ts";
import { scratchDir } from "../../../model/testing/scratch-dir.ts";
import { gitSubscription } from "../subscriptions.ts";
import { discoverCommits } from "./index.ts";

let [fetches, wanted] = [0, 0];
const server = await gitServer({
  intercept: (request) =>
    void request
      .prependOnceListener("data", (body) => {
        // Git compresses a request for many objects.
        const isLarge = request.headers["content-encoding"] === "gzip";
        fetches += Number(body.includes("command=fetch"));
        wanted += isLarge ? Infinity : new Set(String(body).match(/want \w+/g)).size;
      })
      .pause(),
});
const day = (number) => new Date(Date.UTC(2025, 0, number));

const repository = await server.createRepository("shop", { "app/a": "1", "docs/é x": "1" }, { date: day(1) });
await repository.tag("v1.2.0");
await repository.commit({ "app/a": "2" }, { message: "Edit", date: day(2), author: "Bot <bot@example.com>" });
await repository.tag("v1.10.0", { message: "Ten\n\nMore", date: day(9) });
await repository.commit({ "docs/é x": "2" }, { message: "Document", date: day(3) });
await repository.tag("v2.0.0");
await repository.commit({ "app/a": null, "moved/a": "2" }, { message: "Move", date: day(4) });
await repository.tag("nightly");
await repository.git(["tag", "a-file", "main:moved/a"]);
await repository.commit({ side: "1" }, { branch: "side", from: "v1.2.0", message: "Side", date: day(5) });

function discover(fields, { repoURL = repository.url, ...options } = {}) {
  const subscription = gitSubscription.parse({ repoURL, ...fields });
  return discoverCommits(subscription, {
    ...server.access,
    offload: inlineWorkers(TASKS).offload,
    revision: randomUUID(),
    scratchDir: scratchDir(),
    ...options,
  });
}

describe("a branch", () => {
  test.concurrent.each([
    [{}, ["Move", "Document", "Edit", "Start"]],
    [{ branch: "side" }, ["Side", "Start"]],
    [{ discoveryLimit: 1 }, ["Move"]],
    [{ since: "2025-01-03T01:00:00+01:00" }, ["Move", "Document"]],
    [{ includePaths: ["app"], blobless: true }, ["Move", "Edit", "Start"]],
    [{ includePaths: ["docs/é x"], discoveryLimit: 1 }, ["Document"]],
    [{ excludePaths: ["docs"] }, ["Move", "Edit", "Start"]],
    [{ expressionFilter: "author contains 'bot@'" }, ["Edit"]],
    [{ expressionFilter: "commitDate.After(date('2025-01-02')) && subject != 'Move'" }, ["Document"]],
  ])("with %j gives %j", async (fields, subjects) => {
    expect((await discover(fields)).commits.map(({ subject }) => subject)).toEqual(subjects);
  });

  test("describes each commit", async () => {
    const [id, person] = [await repository.head("side"), "Developer <developer@example.com>"];
    expect(await discover({ branch: "side", discoveryLimit: 1 })).toEqual({
      repoURL: repository.url,
      observedRefs: { branchHead: id },
      commits: [
        {
          id,
          branch: "side",
          subject: "Side",
          author: person,
          committer: person,
          creatorDate: "2025-01-05T00:00:00Z",
        },
      ],
    });
  });

  test("compares a merge with its first parent only", async () => {
    const merged = await server.createRepository("merged", { a: "1", b: "1" }, { date: day(1) });
    await merged.commit({ b: "2" }, { branch: "side", from: "main", message: "B", date: day(2) });
    await merged.commit({ a: "2" }, { message: "A", date: day(3) });
    await merged.commit({ b: "2" }, { branch: "result", from: "main" });
    const merge = await merged.git([
      "commit-tree",
      "result^{tree}",
      "-p",
      "main",
      "-p",
      "side",
      "-m",
      "Merge",
    ]);
    await merged.git(["update-ref", "refs/heads/main", merge.trim()]);

    const subjects = async (path) =>
      (await discover({ includePaths: [path] }, { repoURL: merged.url })).commits.map(
        ({ subject }) => subject,
      );
    expect(await subjects("a")).toEqual(["A", "Start"]);
    expect(await subjects("b")).toEqual(["Merge", "Start"]);
  });

  describe("with a merged branch that edited an older release, and undid it", () => {
    let repoURL;
    beforeAll(async () => {
      const undone = await server.createRepository("undone", { "web/a": "1" }, { date: day(1) });
      const side = { branch: "side" };
      await undone.commit({ "web/a": "try" }, { ...side, from: "main", message: "Try", date: day(3) });
      await undone.commit({ "web/a": "1" }, { ...side, message: "Undo", date: day(4) });
      await undone.commit({ "web/a": "2" }, { message: "Release", date: day(2) });
      const merge = await undone.git([
        "commit-tree",
        "main^{tree}",
        "-p",
        "main",
        "-p",
        "side",
        "-m",
        "Merge",
      ]);
      await undone.git(["update-ref", "refs/heads/main", merge.trim()]);
      repoURL = undone.url;
    });

    test.each([
      [{ includePaths: ["web"] }, ["Release", "Start"]],
      [{ excludePaths: ["docs"] }, ["Release", "Start"]],
      [{ expressionFilter: "subject != 'Merge'" }, ["Release", "Start"]],
      [{ discoveryLimit: 2 }, ["Merge", "Release"]],
      [{ since: "2025-01-03T00:00:00Z" }, ["Merge"]],
    ])("%j gives only what was its head: %j", async (fields, subjects) => {
      expect((await discover(fields, { repoURL })).commits.map(({ subject }) => subject)).toEqual(subjects);
    });
  });

  test("finds a match behind more than a thousand other commits", async () => {
    const long = await server.createRepository("long", { wanted: "1" });
    const commit = "commit refs/heads/main\ncommitter A <a@example.com> 2000000000 +0000\ndata 0\n";
    await long.git(["fast-import", "--quiet"], { input: `${commit}from main^0\n${commit.repeat(1100)}` });
    const { commits } = await discover({ includePaths: ["wanted"] }, { repoURL: long.url });
    expect(commits).toMatchObject([{ subject: "Start" }]);
  });
});

describe("tags", () => {
  test.concurrent.each([
    ["SemVer", {}, ["v2.0.0", "v1.10.0", "v1.2.0"]],
    ["SemVer", { semverConstraint: "^1" }, ["v1.10.0", "v1.2.0"]],
    ["SemVer", { semverConstraint: "^3" }, []],
    ["SemVer", { includePaths: ["glob:app/**"], discoveryLimit: 1 }, ["v1.10.0"]],
    ["Lexical", {}, ["v2.0.0", "v1.2.0", "v1.10.0", "nightly"]],
    ["Lexical", { allowTagsRegexes: ["^a-"] }, []],
    ["NewestTag", { ignoreTags: ["v2.0.0"] }, ["v1.10.0", "nightly", "v1.2.0"]],
    [
      "NewestTag",
      { expressionFilter: "annotation == 'Ten' && tagger contains 'Developer' && creatorDate.Day() == 9" },
      ["v1.10.0"],
    ],
  ])("by %s with %j are %j", async (commitSelectionStrategy, fields, tags) => {
    const { commits } = await discover({ commitSelectionStrategy, ...fields });
    expect(commits.map(({ tag }) => tag)).toEqual(tags);
  });

  test("an annotated tag gives its commit's id, author and subject", async () => {
    const { commits } = await discover({ commitSelectionStrategy: "NewestTag" });
    const id = await repository.head("v1.10.0");
    expect(commits[0]).toMatchObject({ id, author: "Bot <bot@example.com>", subject: "Edit" });
  });
});

test.each(["NewestFromBranch", "SemVer"])(
  "%s fetches only once its refs have moved",
  async (commitSelectionStrategy) => {
    const moving = await server.createRepository(`moving-${commitSelectionStrategy}`);
    const again = (before) => discover({ commitSelectionStrategy }, { repoURL: moving.url, before });
    const empty = await again(undefined);
    expect(empty.commits).toEqual([]);

    const id = await moving.commit({ a: "1" });
    await moving.tag("v1.0.0");
    fetches = 0;
    const found = await again(empty);
    expect([found.commits[0].id, fetches]).toEqual([id, 1]);

    await moving.commit({ a: "2" }, { branch: "other" });
    await moving.tag("not-a-version");
    expect([await again(found), fetches]).toEqual([found, 1]);
  },
);

describe("more tags than a status can list", () => {
  /** Each commit changes a file of its own, and is tagged. */
  async function tagged(name, count) {
    const many = await server.createRepository(name);
    const script = Array.from(
      { length: count },
      (_, n) =>
        `commit refs/heads/main\nmark :${n + 1}\ncommitter A <a@example.com> ${2e9 - n} +0000\ndata 0\n` +
        `M 100644 inline file-${n % 50}\ndata ${`${n}`.length}\n${n}\nreset refs/tags/v1.${n}.0\nfrom :${n + 1}\n`,
    );
    await many.git(["fast-import", "--quiet"], { input: script.join("") });
    return many;
  }

  test.each([
    ["SemVer", {}, ["v1.1099.0", "v1.1098.0"]],
    ["NewestTag", {}, ["v1.0.0", "v1.1.0"]],
    ["SemVer", { includePaths: ["file-47"] }, ["v1.1097.0", "v1.1047.0"]],
    ["SemVer", { includePaths: ["file-0"], expressionFilter: "len(tag) < 8" }, ["v1.50.0", "v1.0.0"]],
  ])(
    "by %s with %j, only what has changed is fetched again",
    async (commitSelectionStrategy, fields, tags) => {
      const many = await tagged(randomUUID(), 1100);
      const again = async () => {
        wanted = 0;
        const subscription = { commitSelectionStrategy, discoveryLimit: 2, ...fields };
        return (await discover(subscription, { repoURL: many.url, revision: "1" })).commits.map(
          ({ tag }) => tag,
        );
      };
      expect(await again()).toEqual(tags);
      expect([await again(), wanted]).toEqual([tags, 0]);

      await many.commit({ "file-0": "new", "file-47": "new" }, { date: new Date(2.1e12) });
      await many.tag("v2.0.0");
      expect([await again(), wanted]).toEqual([["v2.0.0", tags[0]], 1]);
    },
  );
});

test.concurrent.each([
  [{ branch: "gone" }, 'has no branch "gone"'],
  [{ branch: "--upload-pack=x" }, "is not a valid branch name"],
  [{ expressionFilter: "subject" }, 'expressionFilter must give true or false, not "Move"'],
  [{ expressionFilter: "tag == 'x'" }, /expressionFilter: .*tag/],
])("%j is an error", async (fields, message) => {
  await expect(discover(fields)).rejects.toThrow(message);
});
