import { describe, expect, test } from "@jest/globals";
import { gitServer } from "../../../clients/git/testing/server.ts";
import { scratchDir } from "../../../model/testing/scratch-dir.ts";
import { gitSubscription } from "../subscriptions.ts";
import { discoverCommits } from "./index.ts";

let fetches = 0;
const server = await gitServer({
  intercept: (request) =>
    void request
      .prependOnceListener("data", (body) => (fetches += Number(body.includes("command=fetch"))))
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
  return discoverCommits(subscription, { ...server.access, scratchDir: scratchDir(), ...options });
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
    expect(await subjects("b")).toEqual(["Merge", "B", "Start"]);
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

test.concurrent.each([
  [{ branch: "gone" }, 'has no branch "gone"'],
  [{ branch: "--upload-pack=x" }, "is not a valid branch name"],
  [{ expressionFilter: "subject" }, 'expressionFilter must give true or false, not "Move"'],
  [{ expressionFilter: "tag == 'x'" }, /expressionFilter: .*tag/],
])("%j is an error", async (fields, message) => {
  await expect(discover(fields)).rejects.toThrow(message);
});
