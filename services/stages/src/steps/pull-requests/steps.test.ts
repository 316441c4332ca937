import { createServer as createTlsServer } from "node:https";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from "@jest/globals";
import { selfSignedIdentity } from "@slipway/http/testing/certificate";
import { listen, reply } from "@slipway/http/testing/server";
import { useServers } from "@slipway/http/testing/servers";
import { UnreachableError } from "@slipway/kube";
import { azureError, startAzureStandIn } from "../../clients/azure-devops/testing/stand-in.ts";
import { bitbucketError, startBitbucketStandIn } from "../../clients/bitbucket/testing/stand-in.ts";
import { finderWith, searched, USED } from "../../clients/credentials/testing/finder.ts";
import { GITHUB_LIMITS, startGitHubStandIn } from "../../clients/github/testing/stand-in.ts";
import { gitLabLimit, startGitLabStandIn } from "../../clients/gitlab/testing/stand-in.ts";
import { withFastClock } from "../../clients/hosting/testing/fast-clock.ts";
import { errorReply } from "../../clients/hosting/testing/host-stand-in.ts";
import { runStep } from "../testing/run-step.ts";
import { gitMergePr } from "./merge.ts";
import { gitOpenPr } from "./open.ts";
import { gitWaitForPr } from "./wait.ts";

const serve = useServers();
const SOURCE = "kargo/promotion/test#1";
const [LIST, CREATE] = [/^GET .*(pulls|requests)$/, /^POST .*(pulls|requests)$/];
const [LABEL, MERGE, ANY] = [/labels$|^PUT .*iid\}$/, /merge$|^PATCH/, /./];

/** `unknownBranch` is the host's answer for a branch that it does not know of yet. The others refuse a merge. */
const HOSTS = [
  {
    provider: "github",
    start: startGitHubStandIn,
    owner: "acme",
    limit: GITHUB_LIMITS.primary,
    unknownBranch: errorReply(422, "Validation Failed", { errors: [{ field: "head", code: "invalid" }] }),
    permanent: [
      errorReply(405, "Merge commits are not allowed on this repository."),
      errorReply(
        405,
        "Repository rule violations found\n\nWaiting on review\n\nChanges must be made through the merge queue",
      ),
      errorReply(405, "You're not authorized to push to this branch."),
      errorReply(405, "This branch can't be rebased"),
      errorReply(422, "Validation Failed"),
    ],
    blocked: [errorReply(405, 'Required status check "build" is in progress.')],
    busy: [errorReply(405, "Base branch was modified. Review and try the merge again.")],
  },
  {
    provider: "gitlab",
    start: startGitLabStandIn,
    owner: "acme/team/sub",
    unknownBranch: errorReply(400, { source_branch: ["does not exist"] }),
    permanent: [errorReply(422, "Branch cannot be merged"), errorReply(401, "401 Unauthorized")],
  },
  {
    provider: "azure",
    start: startAzureStandIn,
    owner: "acme/web/_git",
    methods: { merge: "noFastForward" },
    unknownBranch: azureError(400, "GitPullRequestCannotBeActivated", "TF401398: the source branch is gone"),
    permanent: [
      azureError(
        403,
        "GitPullRequestUpdateRejectedByPolicyException",
        "Merge strategy is not allowed by policy",
      ),
      azureError(403, "GitNeedsPermissionException", "TF401027"),
    ],
  },
  {
    provider: "bitbucket",
    start: startBitbucketStandIn,
    owner: "acme",
    methods: { merge: "merge_commit" },
    unknownBranch: bitbucketError(400, "source: branch not found"),
    permanent: [bitbucketError(400, "The merge strategy is not enabled"), bitbucketError(403, "Forbidden")],
    busy: [bitbucketError(409, "A ref changed")],
  },
];

describe.each(HOSTS)("on a stand-in for $provider", (traits) => {
  const { provider, start, owner, limit = gitLabLimit, methods = {}, unknownBranch } = traits;
  const { permanent, blocked = [], busy = [] } = traits;
  const isBitbucket = provider === "bitbucket";
  const kept = (labels) => (isBitbucket ? [] : labels);
  let host, repository, git, token;
  beforeAll(async () => {
    host = await start();
  });
  afterAll(() => host.close());
  beforeEach(async () => {
    // A token each, since a rate limit is remembered by token.
    token = `token-${host.tokens.length}`;
    host.tokens.push(token);
    Object.assign(host, { calls: [], maxPageSize: 100 });
    repository = await host.createRepository(`${owner}/shop${host.tokens.length}`, { tag: "1" });
    ({ git } = repository);
    await git.commit({ tag: "2" }, { branch: SOURCE, from: "main", message: "Ship 2\n\nIt is faster." });
  });
  afterEach(() => expect(host.violations).toEqual([]));

  const credential = async () => ({ kind: "password", username: "bot", password: `${token}\n` });
  const run = (step, config, context) =>
    runStep(
      step,
      { repoURL: repository.url, provider, ...config },
      { findCredential: credential, ...context },
    );
  const open = (config, context) =>
    run(gitOpenPr, { sourceBranch: SOURCE, targetBranch: "main", ...config }, context);
  const wait = (context) => run(gitWaitForPr, { prNumber: 1 }, context);
  const merge = (config) => run(gitMergePr, { prNumber: 1, ...config });
  const existing = (fields) => repository.open(SOURCE, "main", fields);
  const opened = (id) => ({ status: "Succeeded", output: { pr: { id }, prNumber: id } });
  const mergedAtTip = async () => ({
    status: "Succeeded",
    output: { commit: await git.head(), pr: { merged: true } },
  });

  describe("git-open-pr", () => {
    test("opens one, worded as the commit, however often it runs", async () => {
      const first = await open({ labels: ["a", "b"] });
      expect(first).toMatchObject(opened(1));
      expect(first.output.pr.url).toMatch(/shop\d+\/(pull|-\/merge_requests|pull-?requests?)\/1$/);
      expect(await open({ labels: ["a", "b"] })).toEqual(first);
      expect(repository.pulls).toMatchObject([
        { title: "Ship 2", description: "It is faster.", labels: kept(["a", "b"]) },
      ]);
    });

    test.each([
      ["the request to create is lost", CREATE, { hangUp: "early" }],
      ["its reply is lost", CREATE, { hangUp: "late" }],
      ...kept([["labelling fails", LABEL, { reply: { status: 502 } }]]),
      ["listing fails", LIST, { reply: { status: 500 } }],
    ])("ends with one, labelled, when %s", async (_name, route, fault) => {
      host.spoil(route, fault);
      expect(await open({ labels: ["a"] })).toMatchObject({ status: "Running" });
      expect(await open({ labels: ["a"] })).toMatchObject(opened(1));
      expect(repository.pulls).toMatchObject([{ labels: kept(["a"]) }]);
    });

    test.each([
      ["creating", CREATE, unknownBranch],
      ["comparing", /compare|diff/, { status: 404 }],
    ])("tries again when, in %s, the host does not know the new branch yet", async (_name, route, answer) => {
      host.spoil(route, { reply: answer });
      expect(await open()).toMatchObject(opened(1));
    });

    test("gives the host's answer if it never knows the branch, and any other refusal at once", async () => {
      host.spoil(CREATE, { reply: errorReply(400, "the title is rude") });
      await expect(open()).rejects.toThrow("the title is rude");
      const stop = host.spoil(CREATE, { reply: unknownBranch, always: true });
      await expect(withFastClock(open).finally(stop)).rejects.toThrow(
        `answered ${unknownBranch.status} to POST`,
      );
    });

    test("adopts the winner of a race", async () => {
      host.spoil(CREATE, { before: existing });
      expect(await open()).toMatchObject(opened(1));
    });

    test("adopts a merged one from a later page", async () => {
      await repository.merge((await existing()).id, "squash");
      for (let i = 0; i < 4; i++) await existing({ state: "closed" });
      host.maxPageSize = 2;
      expect(await open()).toMatchObject(opened(1));
    });

    test("adopts its own merged one after the branch was deleted", async () => {
      await repository.merge((await existing()).id);
      await git.git(["branch", "-D", SOURCE]);
      const promotion = { metadata: { creationTimestamp: "2020-01-01T00:00:00Z" } };
      expect(await open({}, { promotion })).toMatchObject(opened(1));
    });

    test("passes over a closed one and a fork's", async () => {
      await existing({ state: "closed" });
      await existing({ fork: true });
      expect(await open()).toMatchObject(opened(3));
    });

    test("does not ask again once its own was closed", async () => {
      const { output } = await open();
      repository.pulls[0].state = "closed";
      expect(await open({}, { earlierOutput: output })).toMatchObject(opened(1));
    });

    test.each([
      ["the target has the same change", () => git.commit({ tag: "2" })],
      ["the source is merely behind", () => git.commit({ more: "" }, { branch: "ahead", from: SOURCE })],
    ])("skips when %s", async (_name, arrange) => {
      await git.git(["update-ref", "refs/heads/main", await arrange()]);
      expect(await open()).toMatchObject({ status: "Skipped" });
      expect(repository.pulls).toEqual([]);
    });

    test.each(["source", "target"])("names a missing %s branch", async (side) => {
      await expect(withFastClock(() => open({ [`${side}Branch`]: "gone" }))).rejects.toThrow(
        `the ${side} branch gone does not exist`,
      );
    });
  });

  describe("git-wait-for-pr", () => {
    test("waits, then gives the merge's commit", async () => {
      await existing();
      const waiting = await wait();
      expect(waiting).toMatchObject({ status: "Running", pollMs: 30_000, output: { pr: { open: true } } });
      expect(waiting.output).not.toHaveProperty("commit");
      await repository.merge(1);
      expect(await wait()).toMatchObject(await mergedAtTip());
    });

    test("fails when it is closed", async () => {
      await existing({ state: "closed" });
      expect(await wait()).toMatchObject({
        status: "Failed",
        output: { pr: { open: false, merged: false } },
      });
    });

    test("keeps its output through an outage of the host, or of Kubernetes", async () => {
      const earlierOutput = { pr: { id: 1 } };
      const findCredential = () => Promise.reject(new UnreachableError("no answer"));
      host.spoil(ANY, { reply: { status: 503 } });
      for (const context of [{ earlierOutput }, { earlierOutput, findCredential }])
        expect(await wait(context)).toMatchObject({ status: "Running", output: earlierOutput });
    });

    test("stays away for as long as a rate limit says, however early it is woken", async () => {
      host.spoil(ANY, { reply: limit(600) });
      for (const { pollMs } of [await wait(), await wait()]) expect(pollMs / 600_000).toBeCloseTo(1, 1);
      expect(host.calls).toHaveLength(1);
    });

    test("reports a wrong token, a missing token and a wrong number", async () => {
      await expect(wait()).rejects.toThrow(/answered 404 to GET \S+\/1: /);
      await expect(wait({ findCredential: finderWith("git") })).rejects.toThrow(searched("git"));
      const wrong = finderWith("git", { repoURL: repository.url, username: "bot", password: "wrong" });
      await expect(open({}, { findCredential: wrong })).rejects.toThrow(USED);
      token = "revoked";
      await expect(wait()).rejects.toThrow("answered 401");
    });

    test("follows a redirect, with the token only on the same origin", async () => {
      await existing();
      await wait();
      host.spoil(ANY, { reply: { status: 301, headers: { location: host.calls[0].url.href } } });
      expect(await wait()).toMatchObject({ output: { pr: { open: true } } });

      const elsewhere = await serve(reply({}, 404));
      host.spoil(ANY, { reply: { status: 307, headers: { location: elsewhere.url } } });
      await expect(wait()).rejects.toThrow("answered 404");
      expect(elsewhere.requests).toHaveLength(1);
      expect(JSON.stringify(elsewhere.requests)).not.toContain(token);
    });
  });

  test("does not wait out a bad certificate, and accepts one only when told to", async () => {
    const server = await listen(
      createTlsServer(selfSignedIdentity(), (_request, response) => response.writeHead(503).end()),
    );
    const repoURL = `https://127.0.0.1:${server.port}/${owner}/shop`;
    try {
      await expect(merge({ repoURL })).rejects.toThrow("SELF_SIGNED_CERT");
      expect((await merge({ repoURL, insecureSkipTLSVerify: true })).message).toContain("answered 503");
    } finally {
      await server.close();
    }
  });

  test("never follows a page link to another host", async () => {
    const elsewhere = await serve(reply([]));
    host.spoil(LIST, { reply: { body: [], headers: { link: `<${elsewhere.url}/2>; rel="next"` } } });
    await Promise.allSettled([open()]);
    expect(elsewhere.requests).toEqual([]);
  });

  describe("git-merge-pr", () => {
    test.each(["merge", "squash"])("does a %s once, however often it runs", async (method) => {
      const mergeMethod = methods[method] ?? method;
      const pull = await existing();
      for (const outcome of [await merge({ mergeMethod }), await merge({ mergeMethod })])
        expect(outcome).toMatchObject(await mergedAtTip());
      expect([pull.method, await git.read("tag")]).toEqual([method, "2"]);
      expect(host.calls.filter(({ route }) => MERGE.test(route))).toHaveLength(1);
    });

    test.each([
      ["its reply is lost", { hangUp: "late" }, "Running"],
      ["somebody merges first", { before: () => repository.merge(1) }, "Succeeded"],
      // Bitbucket cannot be told which head to merge.
      [
        "somebody pushes first",
        { before: () => git.commit({ tag: "3" }, { branch: SOURCE }) },
        isBitbucket ? "Succeeded" : "Running",
      ],
    ])("ends merged when %s", async (_name, fault, status) => {
      await existing();
      host.spoil(MERGE, fault);
      expect(await merge()).toMatchObject({ status });
      expect(await merge()).toMatchObject(await mergedAtTip());
    });

    test.each([
      [/draft/, () => existing({ draft: true })],
      [/approv/, () => existing({ blocked: true })],
      [/conflict/, () => git.commit({ tag: "9" }).then(() => existing())],
    ])("fails on %s, unless told to wait", async (why, arrange) => {
      await arrange();
      const message = expect.stringMatching(why);
      expect(await merge()).toMatchObject({ status: "Failed", message });
      expect(await merge({ wait: true })).toMatchObject({ status: "Running", message, pollMs: 10_000 });
    });

    test("waits only on the refusals that can pass", async () => {
      await existing();
      const statusesOn = async (refusal) => {
        const stop = host.spoil(MERGE, { reply: refusal, always: true });
        const outcomes = await withFastClock(async () => [
          await merge(),
          await merge({ wait: true }),
        ]).finally(stop);
        expect(outcomes[1].message).toContain(`answered ${refusal.status}`);
        return [refusal, outcomes.map(({ status }) => status)];
      };
      for (const [replies, statuses] of [
        [permanent, ["Failed", "Failed"]],
        [blocked, ["Failed", "Running"]],
        [busy, ["Running", "Running"]],
      ])
        for (const each of replies) expect(await statusesOn(each)).toEqual([each, statuses]);
    });

    test("fails on another host's merge method", async () => {
      expect(await merge({ mergeMethod: "rebase-merge", wait: true })).toMatchObject({
        status: "Failed",
        message: expect.stringContaining("this provider's mergeMethod is"),
      });
    });

    test("always waits for the host's own check, and never for a closed one", async () => {
      const pull = await existing({ checking: true });
      expect(await merge()).toMatchObject({ status: "Running" });
      pull.state = "closed";
      expect(await merge({ wait: true })).toMatchObject({ status: "Failed" });
    });
  });
});

test.each([
  [{ provider: "gogs" }, 'the provider "gogs" is not one of'],
  [{ provider: "azure" }, "ORGANIZATION/PROJECT/_git/NAME"],
  [{ provider: "bitbucket", repoURL: "http://127.0.0.1:1/scm/acme/shop" }, "Data Center"],
  [{}, 'need "provider"'],
  [{ provider: "github", repoURL: "http://127.0.0.1:1/a/b/c" }, "OWNER/NAME"],
  [{ provider: "github", repoURL: "shop" }, "repoURL is not"],
])("%j is refused when the step runs", async (config, why) => {
  const outcome = runStep(gitMergePr, { repoURL: "http://127.0.0.1:1/acme/shop", prNumber: 1, ...config });
  await expect(outcome).rejects.toMatchObject({
    name: "TerminalError",
    message: expect.stringContaining(why),
  });
});
