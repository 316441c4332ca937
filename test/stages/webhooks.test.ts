import { createHmac } from "node:crypto";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { Freight, KARGO, ProjectConfig, Promotion, Secret, Stage } from "@slipway/resources";
import { startGitHubStandIn } from "../../services/stages/src/clients/github/testing/stand-in.ts";
import { createProject, describeWithSandbox, eventually, freightDraft, shared } from "../support/index.ts";

describeWithSandbox("a pull request's webhook, with a stand-in for GitHub", () => {
  let github;
  beforeAll(async () => void (github = await startGitHubStandIn()));
  afterAll(() => github.close());

  /** A Promotion whose step would not look at the pull request again for an hour, and its Project's receiver. */
  async function waiting(uses, config) {
    const project = await createProject(shared);
    const repository = await github.createRepository(`acme/${project.name}`, { tag: "v1" });
    await repository.git.commit({ tag: "v2" }, { branch: "release", from: "main" });
    const pull = await repository.open("release", "main", { blocked: true });
    const repoURL = repository.url;
    await project.create(Secret, {
      metadata: { name: "github", labels: { [KARGO.credentialType]: "git" } },
      stringData: { repoURL, username: github.username, password: github.password, secret: "open-sesame" },
    });
    await project.create(ProjectConfig, {
      metadata: { name: project.name },
      spec: { webhookReceivers: [{ name: "hub", github: { secretRef: { name: "github" } } }] },
    });
    const freight = await project.create(
      Freight,
      freightDraft("shop", { images: [{ repoURL: "shop", tag: "v2" }] }),
    );
    const steps = [
      {
        uses,
        as: "wait",
        config: { repoURL, provider: "github", prNumber: pull.id, pollInterval: "1h", ...config },
      },
    ];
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
    const promotion = await project.expectToReach(Promotion, "ship", {
      status: { state: { wait: { pr: { open: true } } } },
    });
    const { status } = await project.expectToReach(ProjectConfig, project.name, {
      status: { webhookReceivers: [{ name: "hub" }] },
    });
    return {
      project,
      repository,
      pull,
      url: promotion.status.state.wait.pr.url,
      receiver: status.webhookReceivers[0].url,
    };
  }

  /** Repeats the delivery until the service's cache has what the test has seen. */
  function expectRefreshed(receiver, url, refreshed) {
    const body = JSON.stringify({ action: "closed", pull_request: { html_url: url } });
    const signature = createHmac("sha256", "open-sesame").update(body).digest("hex");
    const headers = { "x-github-event": "pull_request", "x-hub-signature-256": `sha256=${signature}` };
    return eventually(async () =>
      expect(await (await fetch(receiver, { method: "POST", body, headers })).json()).toEqual({ refreshed }),
    );
  }

  test("ends the wait of its own Project's Promotion at once", async () => {
    const [merged, closed] = await Promise.all([
      waiting("git-wait-for-pr"),
      waiting("git-merge-pr", { wait: true }),
    ]);
    await merged.repository.merge(merged.pull.id);
    closed.pull.state = "closed";

    await expectRefreshed(closed.receiver, merged.url, 0);
    await expectRefreshed(closed.receiver, closed.url, 1);
    await closed.project.expectToReach(Promotion, "ship", {
      status: { phase: "Failed", message: expect.stringContaining("closed without being merged") },
    });
    expect((await merged.project.get(Promotion, "ship")).status.phase).toBe("Running");

    await expectRefreshed(merged.receiver, merged.url, 1);
    await merged.project.expectToReach(Promotion, "ship", { status: { phase: "Succeeded" } });
  });
});
