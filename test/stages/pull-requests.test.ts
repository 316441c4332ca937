import { generateKeyPairSync } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { Freight, KARGO, Promotion, Secret, Stage } from "@slipway/resources";
import { parseAllDocuments } from "yaml";
import { http } from "../../services/stages/src/steps/control/http.ts";
import { PULL_REQUEST_STEPS } from "../../services/stages/src/steps/pull-requests/index.ts";
import { startGitHubStandIn } from "../../services/stages/src/clients/github/testing/stand-in.ts";
import {
  createProject,
  describeWithCorpus,
  describeWithSandbox,
  freightDraft,
  inCorpus,
  shared,
} from "../support/index.ts";

describeWithSandbox("a Promotion through a stand-in for GitHub", () => {
  const privateKey = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({
    type: "pkcs1",
    format: "pem",
  });
  let github;
  beforeAll(async () => {
    github = Object.assign(await startGitHubStandIn(), { app: { id: "7", installation: "42", privateKey } });
  });
  afterAll(() => github.close());

  /** Proposes a new tag as a GitHub App, and then runs the given step on that pull request. */
  async function propose(uses, config = {}) {
    const project = await createProject(shared);
    const repository = await github.createRepository(`acme/${project.name}`, { "values.yaml": "tag: v1\n" });
    const repoURL = repository.url;
    await project.create(Secret, {
      metadata: { name: "app", labels: { [KARGO.credentialType]: "git" } },
      stringData: {
        repoURL,
        githubAppID: "7",
        githubAppInstallationID: "42",
        githubAppPrivateKey: privateKey,
      },
    });
    const host = { repoURL, provider: "github" };
    const steps = [
      { uses: "git-clone", config: { repoURL, checkout: [{ branch: "main", path: "out" }] } },
      { uses: "yaml-update", config: { path: "out/values.yaml", updates: [{ key: "tag", value: "v2" }] } },
      { uses: "git-commit", config: { path: "out", message: "Ship v2" } },
      { uses: "git-push", as: "push", config: { path: "out", generateTargetBranch: true } },
      {
        uses: "git-open-pr",
        as: "open",
        config: { ...host, sourceBranch: "${{ outputs.push.branch }}", targetBranch: "main" },
      },
      {
        uses,
        as: "last",
        config: { ...host, prNumber: "${{ outputs.open.pr.id }}", pollInterval: "1s", ...config },
      },
    ];
    const freight = await project.create(
      Freight,
      freightDraft("shop", { images: [{ repoURL: "shop", tag: "v2" }] }),
    );
    await project.create(Stage, {
      metadata: { name: "prod" },
      spec: {
        requestedFreight: [{ origin: freight.origin, sources: { direct: true } }],
        promotionTemplate: { spec: { steps } },
      },
    });
    await project.create(Promotion, {
      metadata: { name: "ship" },
      spec: { stage: "prod", freight: freight.metadata.name },
    });
    return { project, repository };
  }

  async function expectMerged({ project, repository }) {
    const { status } = await project.expectToReach(Promotion, "ship", { status: { phase: "Succeeded" } });
    expect(status.state.last.commit).toBe(await repository.git.head());
    expect(await repository.git.read("values.yaml")).toBe("tag: v2\n");
    expect(repository.pulls).toMatchObject([{ title: "Ship v2", state: "merged" }]);
    expect(github.violations).toEqual([]);
    expect(JSON.stringify(status)).not.toContain("ghs_");
  }

  test.concurrent("waits for a reviewer's merge", async () => {
    const proposed = await propose("git-wait-for-pr");
    await proposed.project.expectToReach(Promotion, "ship", {
      status: { phase: "Running", state: { last: { pr: { open: true } } } },
    });
    await proposed.repository.merge(1);
    await expectMerged(proposed);
  });

  test.concurrent("merges its own pull request", async () => {
    await expectMerged(await propose("git-merge-pr", { mergeMethod: "squash" }));
  });
});

describeWithCorpus("Kargo's documented pull request and http steps", () => {
  const steps = { ...PULL_REQUEST_STEPS, http };
  const usesIn = (node) =>
    typeof node !== "object" || node === null
      ? []
      : node.uses in steps
        ? [node]
        : Object.values(node).flatMap(usesIn);

  test("fit the config schemas, and are supported", () => {
    const folder = inCorpus("kargo", "steps");
    const found = readdirSync(folder)
      .flatMap((file) => parseAllDocuments(readFileSync(`${folder}/${file}`, "utf8")))
      .flatMap((document) => usesIn(document.toJS()));
    expect(new Set(found.map(({ uses }) => uses))).toEqual(new Set(Object.keys(steps)));

    for (const { uses, config } of found) {
      // Fragments leave required fields out, and an expression has no type until it is evaluated.
      const isExcused = ({ input }) => input === undefined || String(input).includes("${{");
      const { error } = steps[uses].config.safeParse(config, { reportInput: true });
      expect(error?.issues.filter((issue) => !isExcused(issue)) ?? []).toEqual([]);
      expect(steps[uses].unsupported(config)).toBeUndefined();
    }
  });
});
