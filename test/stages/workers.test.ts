import { createHash } from "node:crypto";
import { expect, test } from "@jest/globals";
import { KARGO, ProjectConfig, Secret, Stage, Warehouse } from "@slipway/resources";
import { startGitServer } from "@slipway/sandbox/servers/git";
import { describeWithSandbox, serveHttp, shared } from "../support/index.ts";
import { createProject } from "../support/project.ts";
import { createFreight, createStage, expectReady } from "../support/stages.ts";

const saying = (type, reason, text = "") => ({
  status: {
    conditions: expect.arrayContaining([
      expect.objectContaining({ type, reason, message: expect.stringContaining(text) }),
    ]),
  },
});

describeWithSandbox("what a Project's objects ask of the workers", () => {
  test.concurrent("a Warehouse's filters, criteria and large replies", async () => {
    const [project, git] = await Promise.all([createProject(shared), startGitServer({ anonymous: true })]);
    const source = await git.createRepository("app", { "app/a": "1" });
    await source.tag("v1.0.0");
    await source.commit({ "docs/a": "1" });
    await source.tag("v1.1.0");
    const manifest = JSON.stringify({ annotations: { huge: "x".repeat(2_000_000), small: "kept" } });
    const { url } = await serveHttp((request, response) => {
      response.setHeader(
        "docker-content-digest",
        `sha256:${createHash("sha256").update(manifest).digest("hex")}`,
      );
      if (request.url === "/index.yaml") response.end("entries:\n  web:\n    - version: 1.10.0\n");
      else if (request.url.includes("/manifests/")) response.end(manifest);
      else response.end(JSON.stringify({ tags: Array.from({ length: 5000 }, (_, minor) => `1.${minor}.0`) }));
    });
    const image = `${new URL(url).host}/web`;
    await project.create(Secret, {
      metadata: { name: "login", labels: { [KARGO.credentialType]: "image" } },
      stringData: { repoURL: "/web$", repoURLIsRegex: "true", username: "robot", password: "right-horse" },
    });
    const filters = { includePaths: ["glob:app/**"], expressionFilter: "tag startsWith 'v'" };
    const subscriptions = [
      { git: { repoURL: source.url, commitSelectionStrategy: "SemVer", ...filters } },
      { image: { repoURL: image, discoveryLimit: 1, ignoreTagsRegexes: ["99\\."] } },
      { chart: { repoURL: url, name: "web" } },
    ];
    const freightCreationCriteria = { expression: `imageFrom("${image}").Tag == "1.4998.0"` };
    await project.create(Warehouse, {
      metadata: { name: "app" },
      spec: { subscriptions, freightCreationCriteria },
    });

    const { status } = await project.expectToReach(Warehouse, "app", saying("FreightCreated", "NewFreight"));
    expect(status.discoveredArtifacts).toMatchObject({
      git: [{ commits: [{ tag: "v1.0.0" }] }],
      charts: [{ versions: ["1.10.0"] }],
    });
    expect(status.discoveredArtifacts.images[0].references[0].annotations).toEqual({ small: "kept" });

    const tooLong = [{ image: { repoURL: image, allowTagsRegexes: ["a".repeat(1001)] } }];
    await project.patch(Warehouse, "app", { spec: { subscriptions: tooLong } });
    await project.expectToReach(
      Warehouse,
      "app",
      saying("Ready", "InvalidSpec", "allowTagsRegexes[0]: a pattern must not be longer than 1000"),
    );
    await git.close();
  });

  test.concurrent("a policy's pattern, and a Stage's windows", async () => {
    const project = await createProject(shared);
    const promotionPolicies = [
      { stageSelector: { name: "glob:te*" }, autoPromotionEnabled: true },
      { stageSelector: { name: "regex:(" } },
    ];
    await project.create(ProjectConfig, { metadata: { name: project.name }, spec: { promotionPolicies } });
    await project.expectToReach(ProjectConfig, project.name, saying("Ready", "InvalidSpec", "[1]"));
    await createStage(project, "test");
    const windows = (text) =>
      project.patch(Stage, "test", { metadata: { annotations: { "slipway/promotion-windows": text } } });
    await windows('[{ kind: deny, schedule: "* * * * *", duration: 1h }]');
    await createFreight(project, "1");
    await project.expectToReach(Stage, "test", saying("Held", "OutsideWindow"));

    await windows('[{ kind: allow, schedule: "* * * * *", duration: 1h }]');
    await expectReady(project, "test", "Verified");
  });
});
