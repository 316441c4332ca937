import { afterEach, expect, test } from "@jest/globals";
import { startAzureStandIn } from "../../clients/azure-devops/testing/stand-in.ts";
import { startBitbucketStandIn } from "../../clients/bitbucket/testing/stand-in.ts";
import { startGitLabStandIn } from "../../clients/gitlab/testing/stand-in.ts";
import { withFastClock } from "../../clients/hosting/testing/fast-clock.ts";
import { runStep } from "../testing/run-step.ts";
import { gitMergePr } from "./merge.ts";
import { gitOpenPr } from "./open.ts";

const HOSTS = {
  azure: [startAzureStandIn, "acme/web/_git/shop"],
  bitbucket: [startBitbucketStandIn, "acme/shop"],
  gitlab: [startGitLabStandIn, "acme/shop"],
};

let host;
afterEach(async () => {
  await host.close();
  expect(host.violations).toEqual([]);
});

/** A repository whose branch `new` is ahead of `main`. */
async function on(provider, username = "bot") {
  const [start, path] = HOSTS[provider];
  host = await start();
  const repository = await host.createRepository(path, { tag: "1" });
  await repository.git.commit({ tag: "2" }, { branch: "new", from: "main" });
  const findCredential = async () => ({ kind: "password", username, password: host.password });
  const run = (step, config) =>
    runStep(step, { repoURL: repository.url, provider, ...config }, { findCredential });
  return {
    repository,
    open: (config) => run(gitOpenPr, { sourceBranch: "new", targetBranch: "main", ...config }),
    merge: async (fields) => {
      await repository.open("new", "main", fields);
      return run(gitMergePr, { prNumber: 1, wait: true });
    },
  };
}

const ended = (status, why) => ({ status, message: expect.stringContaining(why) });

test("Azure DevOps gets a description that it will take", async () => {
  const { open, repository } = await on("azure");
  await open({ description: "x".repeat(5000) });
  expect(repository.pulls[0].description).toBe(`${"x".repeat(3999)}…`);
});

test("a merge that Azure DevOps has failed at is not waited for", async () => {
  const { merge } = await on("azure");
  expect(await merge({ failure: "A file is too large" })).toMatchObject(
    ended("Failed", "A file is too large"),
  );
});

test("a merge request whose branch GitLab says is gone is not waited for", async () => {
  const { merge } = await on("gitlab");
  expect(await withFastClock(() => merge({ mergeStatus: "commits_status" }))).toMatchObject(
    ended("Failed", "commits_status"),
  );
});

test("Bitbucket gets an API token with its account's address, and is said to have no labels", async () => {
  const { open } = await on("bitbucket", "ann@example.com");
  expect(await open({ labels: ["a"] })).toMatchObject(ended("Succeeded", "no labels"));
  expect(host.calls[0].login).toEqual({ username: "ann@example.com", password: host.password });
});

test("a slow merge on Bitbucket is followed to its commit", async () => {
  const { merge, repository } = await on("bitbucket");
  const outcome = await merge({ isSlow: true });
  expect(outcome).toMatchObject({ status: "Succeeded", output: { commit: await repository.git.head() } });
});

test("a slow merge on Bitbucket is followed to its refusal", async () => {
  const { merge } = await on("bitbucket");
  expect(await merge({ isSlow: true, blocked: true })).toMatchObject(ended("Running", "failed merge check"));
});
