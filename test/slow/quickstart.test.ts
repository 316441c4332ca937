import { mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "@jest/globals";
import { Deployment, Freight, Promotion, Stage } from "@slipway/resources";
import { ArgoCdStandIn } from "@slipway/sandbox/servers/argo-cd";
import { startGitServer } from "@slipway/sandbox/servers/git";
import { startRegistry } from "@slipway/sandbox/servers/registry";
import { parse, stringify } from "yaml";
import {
  createProject,
  describeWithCorpus,
  describeWithSandbox,
  eventually,
  inCorpus,
  Namespace,
  ownSandbox,
  serveHttp,
  shared,
  slipway,
  succeeded,
} from "../support/index.ts";
import { createFreight, createStage, running } from "../support/stages.ts";

const STAGES = ["test", "uat", "prod"];

const scratchDir = (prefix) => mkdtempSync(join(process.env.TEST_SCRATCH!, prefix));

/** A base, and an overlay for each Stage, where the quickstart's task looks for them. */
function repositoryFiles(image) {
  const labels = { app: "web" };
  const overlays = STAGES.map((stage) => [
    `stages/${stage}/kustomization.yaml`,
    stringify({ resources: ["../../base"], commonAnnotations: { stage } }),
  ]);
  return {
    "base/kustomization.yaml": stringify({ resources: ["deployment.yaml"] }),
    "base/deployment.yaml": stringify({
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: { name: "web" },
      spec: {
        selector: { matchLabels: { ...labels } },
        template: { metadata: { labels }, spec: { containers: [{ name: "web", image }] } },
      },
    }),
    ...Object.fromEntries(overlays),
  };
}

function readdressed(file, addresses: Record<string, string>) {
  const text = readFileSync(inCorpus("kargo", "manifests", file), "utf8");
  return Object.entries(addresses).reduce((result, [from, to]) => result.replaceAll(from, to), text);
}

function expanded(applicationSet) {
  const { apiVersion, metadata, spec } = parse(applicationSet);
  const application = stringify({
    apiVersion,
    kind: "Application",
    metadata: { ...spec.template.metadata, namespace: metadata.namespace },
    spec: spec.template.spec,
  });
  return spec.generators[0].list.elements
    .map(({ stage }) => application.replaceAll("{{stage}}", stage))
    .join("---\n");
}

for (const [crds, sandboxOf] of [
  ["Slipway's", () => shared],
  ["Kargo's", () => ownSandbox(["--crds", inCorpus("kargo", "crds"), "--crds", inCorpus("argo-cd")])],
] as const) {
  describeWithCorpus(`Kargo's quickstart, under ${crds} CRDs`, () => {
    const servers: { close(): Promise<void> }[] = [];
    afterAll(() => Promise.all(servers.map((server) => server.close())));
    const sandbox = sandboxOf();

    test("takes the newest matching image through test, uat and prod", async () => {
      const [registry, git] = [await startRegistry(), await startGitServer()];
      const argoCd = new ArgoCdStandIn(sandbox.client);
      servers.push(argoCd, registry, git);
      const images = registry.repository("nginx/nginx");
      for (const tag of ["1.28.0", "1.29.0", "1.29.4", "2.0.0", "latest"]) await images.pushImage(tag);
      const repository = await git.createRepository("kargo-demo", repositoryFiles(images.name));
      argoCd.addRepository(repository);

      const addresses = {
        "public.ecr.aws/nginx/nginx": images.name,
        "${GITOPS_REPO_URL}": repository.url,
        "${GITHUB_USERNAME}": git.username,
        "${GITHUB_PAT}": JSON.stringify(git.password),
      };
      const dir = scratchDir("quickstart-");
      writeFileSync(join(dir, "pipeline.yaml"), readdressed("quickstart.yaml", addresses));
      writeFileSync(
        join(dir, "apps.yaml"),
        expanded(readdressed("quickstart-applicationset.yaml", addresses)),
      );
      writeFileSync(
        join(dir, "argocd.yaml"),
        stringify({ apiVersion: "v1", kind: "Namespace", metadata: { name: "argocd" } }),
      );
      await succeeded(slipway(["apply", "-f", dir], { env: sandbox.env }));

      const project = new Namespace(sandbox, "kargo-demo");
      await eventually(async () =>
        expect(await project.list(Freight)).toMatchObject([{ images: [{ tag: "1.29.4" }] }]),
      );
      for (const stage of STAGES) {
        await succeeded(project.slipway("stage", "promote", stage, "--wait"));
        await project.expectToReach(Stage, stage, {
          status: {
            conditions: expect.arrayContaining([expect.objectContaining({ type: "Ready", status: "True" })]),
          },
        });
        expect(await new Namespace(sandbox, `kargo-demo-${stage}`).get(Deployment, "web")).toMatchObject({
          metadata: { annotations: { stage } },
          spec: { template: { spec: { containers: [{ image: `${images.name}:1.29.4` }] } } },
          status: { availableReplicas: 1 },
        });
        expect(await repository.log(`stage/${stage}`)).toMatchObject([
          { message: expect.stringContaining("1.29.4") },
          { message: "Initial commit" },
        ]);
      }
      expect(await repository.log("main")).toHaveLength(1);
    });

    test("stores which requests a Promotion has sent", async () => {
      const project = await createProject(sandbox);
      const { url } = await serveHttp((_request, response) => response.end());
      const tell = { uses: "http", as: "tell", config: { url, method: "POST" } };
      await createStage(project, "test", { direct: true }, running(tell));
      const spec = { stage: "test", freight: await createFreight(project, "1"), steps: [tell] };
      await project.create(Promotion, { metadata: { name: "p" }, spec });
      const state = { "slipway/ledger": { succeeded: { tell: expect.any(String) } } };
      await project.expectToReach(Promotion, "p", { status: { phase: "Succeeded", state } });
      await project.expectToReach(Stage, "test", { status: { lastPromotion: { status: { state } } } });
    });
  });
}

describeWithSandbox("slipway demo pipeline", () => {
  test("--once delivers a good image, stops a bad one on what was measured, and cleans up", async () => {
    const tmp = scratchDir("demo-");
    const story = await succeeded(slipway(["demo", "pipeline", "--once"], { env: { TMPDIR: tmp } }));
    expect(story).toMatch(
      /stand-in.*test +1\.1\.0 is verified.*staging +1\.1\.0 is verified.*prod +1\.1\.0 is verified.*%: Failed.*stopped +1\.2\.0/s,
    );
    expect(readdirSync(tmp)).toEqual([]);
  });
});
