// The pull request steps against a real Gitea, and a pipeline that its webhook drives.
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "@jest/globals";
import { KARGO, ProjectConfig, Promotion, Secret, Stage, Warehouse } from "@slipway/resources";
import { ensureTools } from "@slipway/sandbox";
import { startGitea } from "@slipway/sandbox/servers/gitea";
import { startRegistry } from "@slipway/sandbox/servers/registry";
import { withFastClock } from "../../services/stages/src/clients/hosting/testing/fast-clock.ts";
import { PULL_REQUEST_STEPS } from "../../services/stages/src/steps/pull-requests/index.ts";
import { runStep } from "../../services/stages/src/steps/testing/run-step.ts";
import { createProject, describeWithSandbox, eventually, shared } from "../support/index.ts";
import { from, promotionsTo, running } from "../support/stages.ts";

const missing = await ensureTools(["gitea", "docker-registry"]).then(
  () => process.env.TEST_SKIP_REASON,
  (error) => {
    if (process.env.CI) throw error;
    return error.message;
  },
);

const SOURCE = "kargo/promotion/test#1";
const TARGET = "stage/prod";

let gitea, repo;
let repositories = 0;

/** A private repository with `values.yaml` on `main` and on the target branch. */
async function createRepository() {
  const owner = gitea.username;
  const name = `shop${++repositories}`;
  await gitea.api("POST", `/admin/users/${owner}/repos`, { name, private: true, auto_init: true });
  const api = (method, path, body) => gitea.api(method, `/repos/${owner}/${name}${path}`, body);
  const file = (path, branch) => api("GET", `/contents/${path}?ref=${encodeURIComponent(branch)}`);
  const created = {
    url: `${gitea.url}/${owner}/${name}.git`,
    api,
    async write(branch, path, text, more = {}) {
      const { sha } = await file(path, branch).catch(() => ({}));
      await api(sha ? "PUT" : "POST", `/contents/${path}`, { branch, sha, content: btoa(text), ...more });
    },
    read: async (branch) => atob((await file("values.yaml", branch)).content),
    head: async (branch) => (await api("GET", `/branches/${encodeURIComponent(branch)}`)).commit.id,
    pulls: () => api("GET", "/pulls?state=all"),
    /** As a reviewer would, once Gitea has checked it. */
    merge: (id, more = {}) => eventually(() => api("POST", `/pulls/${id}/merge`, { Do: "merge", ...more })),
    checked: (id) => eventually(async () => expect((await api("GET", `/pulls/${id}`)).mergeable).toBe(true)),
  };
  await created.write("main", "values.yaml", "tag: 1.0.0\n");
  await api("POST", "/branches", { new_branch_name: TARGET });
  return created;
}

function run(uses, config, { username = "anybody", password = gitea.token, ...context } = {}) {
  const findCredential = async () => ({ kind: "password", username, password });
  const host = { repoURL: repo.url, provider: "gitea" };
  return runStep(PULL_REQUEST_STEPS[uses], { ...host, ...config }, { findCredential, ...context });
}

const open = (config, context) =>
  run("git-open-pr", { sourceBranch: SOURCE, targetBranch: TARGET, ...config }, context);
const wait = (context) => run("git-wait-for-pr", { prNumber: 1 }, context);
const merge = (config, context) => run("git-merge-pr", { prNumber: 1, ...config }, context);
const opened = (id) => ({ status: "Succeeded", output: { pr: { id } } });
const ended = (status, why) => ({ status, message: expect.stringMatching(why) });

describeWithSandbox(
  "a real Gitea",
  () => {
    beforeAll(async () => {
      gitea = await startGitea();
    });
    afterAll(() => gitea?.close());

    describe("with a branch to propose", () => {
      beforeEach(async () => {
        repo = await createRepository();
        await repo.write(TARGET, "values.yaml", "tag: 2.0.0\n", {
          new_branch: SOURCE,
          message: "Ship 2\n\nIt is faster.",
        });
      });

      test("gets one pull request, with old and new labels, however often the step runs", async () => {
        await repo.api("POST", "/labels", { name: "old", color: "#00aabb" });
        const first = await open({ labels: ["old", "new"] });
        expect(first.output.pr).toEqual({ id: 1, url: repo.url.replace(/\.git$/, "/pulls/1") });
        expect(await open({ labels: ["old", "new"] })).toEqual(first);
        expect(await repo.pulls()).toMatchObject([
          { title: "Ship 2", body: "It is faster.", labels: [{ name: "new" }, { name: "old" }] },
        ]);
        expect(await repo.api("GET", "/labels")).toHaveLength(2);
      });

      test("has its merged pull request adopted after a restart, with or without the branch", async () => {
        await open();
        expect(await wait()).toMatchObject({ status: "Running", output: { pr: { open: true } } });
        await repo.merge(1, { Do: "squash" });
        expect(await wait()).toMatchObject({
          status: "Succeeded",
          output: { commit: await repo.head(TARGET) },
        });
        expect(await open()).toMatchObject(opened(1));

        await repo.api("DELETE", `/branches/${encodeURIComponent(SOURCE)}`);
        const promotion = { metadata: { creationTimestamp: "2020-01-01T00:00:00Z" } };
        expect(await open({}, { promotion })).toMatchObject(opened(1));
      });

      test("has a closed pull request fail the wait, and others' passed over", async () => {
        await open();
        await repo.api("PATCH", "/pulls/1", { state: "closed" });
        expect(await wait()).toMatchObject(ended("Failed", /closed without being merged/));
        await repo.api("POST", "/pulls", { head: SOURCE, base: "main", title: "Another target" });
        expect(await open()).toMatchObject(opened(3));
      });

      test.each([
        ["the target has the same change", () => repo.write(TARGET, "values.yaml", "tag: 2.0.0\n")],
        [
          "the source has undone its change",
          async () => {
            await repo.write(SOURCE, "values.yaml", "tag: 1.0.0\n");
            await repo.write(TARGET, "other", "x");
          },
        ],
      ])("gets no pull request when %s", async (_name, arrange) => {
        await arrange();
        expect(await open()).toMatchObject({ status: "Skipped" });
        expect(await repo.pulls()).toEqual([]);
      });

      test.each([undefined, "squash", "rebase", "rebase-merge", "fast-forward-only"])(
        "is merged once, with the method %s",
        async (mergeMethod) => {
          await repo.api("PATCH", "", { has_pull_requests: true, allow_fast_forward_only_merge: true });
          await open();
          const outcomes = [await merge({ mergeMethod }), await merge({ mergeMethod })];
          const merged = { status: "Succeeded", output: { commit: await repo.head(TARGET) } };
          expect(outcomes).toMatchObject([merged, merged]);
          expect(await repo.read(TARGET)).toBe("tag: 2.0.0\n");
        },
      );

      test("is merged without `wait` while Gitea is still checking the target's new commit", async () => {
        await open();
        await repo.write(TARGET, "other", "x");
        expect(await merge()).toMatchObject({ status: "Succeeded" });
      });

      const protect = (rules) => repo.api("POST", "/branch_protections", { rule_name: TARGET, ...rules });

      test.each([
        [/draft/, () => repo.api("PATCH", "/pulls/1", { title: "WIP: Ship 2" })],
        [/approvals/, () => protect({ required_approvals: 1 })],
        [/status checks/, () => protect({ enable_status_check: true, status_check_contexts: ["build"] })],
        [/conflicts|409/, () => repo.write(TARGET, "values.yaml", "tag: 9.0.0\n")],
        [/behind/, () => repo.write(TARGET, "other", "x").then(() => repo.checked(1)), "fast-forward-only"],
      ])("fails on %s, unless told to wait", async (...[why, arrange, mergeMethod]) => {
        await open();
        await repo.checked(1);
        await arrange();
        await eventually(async () =>
          expect(await merge({ mergeMethod, wait: true })).toMatchObject(ended("Running", why)),
        );
        expect(await withFastClock(() => merge({ mergeMethod }))).toMatchObject(ended("Failed", why));
      });

      test.each([
        [/merge style/, () => repo.api("PATCH", "", { has_pull_requests: true, allow_merge_commits: false })],
        [/not allowed to merge/, () => protect({ enable_merge_whitelist: true })],
        [/protected files/, () => protect({ protected_file_patterns: "values.yaml" })],
      ])("fails on %s, even when told to wait", async (why, arrange) => {
        await arrange();
        await open();
        await repo.checked(1);
        expect(await merge({ wait: true })).toMatchObject(ended("Failed", new RegExp(why, "i")));
      });

      test("takes an account's password, and says when a token is wrong", async () => {
        expect(await open({}, { username: gitea.username, password: gitea.password })).toMatchObject(
          opened(1),
        );
        await expect(wait({ password: "wrong" })).rejects.toThrow("Gitea answered 401");
      });
    });

    test("takes a pushed image to production through a pull request, woken by its webhook", async () => {
      const registry = await startRegistry();
      try {
        repo = await createRepository();
        const image = registry.repository("shop");
        const project = await createPipeline(image.name);
        await image.pushImage("1.1.0");

        const waiting = await eventually(async () => {
          const [promotion] = await promotionsTo(project, "prod");
          expect(promotion?.status).toMatchObject({
            phase: "Running",
            state: { wait: { pr: { open: true } } },
          });
          return promotion;
        }, 120_000);
        expect([await repo.read("main"), await repo.read(TARGET)]).toEqual(["tag: 1.1.0\n", "tag: 1.0.0\n"]);
        expect(waiting.metadata.annotations?.[KARGO.refresh]).toBeUndefined();

        await repo.merge(waiting.status.state.open.pr.id);
        const { status } = await project.expectToReach(Promotion, waiting.metadata.name, {
          status: { phase: "Succeeded" },
        });
        // Only the receiver asks for a refresh, and the run that ended the Promotion was the answer to it.
        expect(status.lastHandledRefresh).toEqual(expect.any(String));
        expect(status.state.wait.commit).toBe(await repo.head(TARGET));
        expect(await repo.read(TARGET)).toBe("tag: 1.1.0\n");
        expect(await repo.pulls()).toMatchObject([{ title: "Release 1.1.0 to prod", merged: true }]);
        await project.expectToReach(Stage, "prod", {
          status: { freightHistory: [{ items: { "Warehouse/app": { images: [{ tag: "1.1.0" }] } } }] },
        });
      } finally {
        await registry.close();
      }
    });
  },
  missing,
);

/** `test` pushes to `main`. `prod` opens a pull request, and would look at it again only after an hour. */
async function createPipeline(image) {
  const project = await createProject(shared);
  const repoURL = repo.url;
  const secret = "open-sesame";
  await project.create(Secret, {
    metadata: { name: "gitea", labels: { [KARGO.credentialType]: "git" } },
    stringData: { repoURL, username: gitea.username, password: gitea.token, secret },
  });
  await project.create(ProjectConfig, {
    metadata: { name: project.name },
    spec: {
      promotionPolicies: [{ stageSelector: { name: "glob:*" }, autoPromotionEnabled: true }],
      webhookReceivers: [{ name: "gitea", gitea: { secretRef: { name: "gitea" } } }],
    },
  });
  const { status } = await project.expectToReach(ProjectConfig, project.name, {
    status: { webhookReceivers: [{ name: "gitea" }] },
  });
  const config = { url: status.webhookReceivers[0].url, content_type: "json", secret };
  await repo.api("POST", "/hooks", { type: "gitea", active: true, events: ["pull_request"], config });

  const tag = `\${{ imageFrom("${image}").Tag }}`;
  const commitOn = (branch) => [
    { uses: "git-clone", config: { repoURL, checkout: [{ branch, path: "out" }] } },
    { uses: "yaml-update", config: { path: "out/values.yaml", updates: [{ key: "tag", value: tag }] } },
    { uses: "git-commit", config: { path: "out", message: `Release ${tag} to \${{ ctx.stage }}` } },
  ];
  const host = { repoURL, provider: "gitea" };
  const review = [
    { uses: "git-push", as: "push", config: { path: "out", generateTargetBranch: true } },
    {
      uses: "git-open-pr",
      as: "open",
      config: { ...host, sourceBranch: "${{ outputs.push.branch }}", targetBranch: TARGET },
    },
    {
      uses: "git-wait-for-pr",
      as: "wait",
      config: { ...host, prNumber: "${{ outputs.open.pr.id }}", pollInterval: "1h" },
    },
  ];
  await project.create(Warehouse, {
    metadata: { name: "app" },
    spec: { interval: "3s", subscriptions: [{ image: { repoURL: image } }] },
  });
  await project.create(Stage, {
    metadata: { name: "test" },
    spec: {
      requestedFreight: [from({ direct: true })],
      ...running(...commitOn("main"), { uses: "git-push", config: { path: "out" } }),
    },
  });
  await project.create(Stage, {
    metadata: { name: "prod" },
    spec: { requestedFreight: [from({ stages: ["test"] })], ...running(...commitOn(TARGET), ...review) },
  });
  return project;
}
