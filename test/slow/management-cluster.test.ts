// The Stages are in one API server; Argo CD, for which there is a stand-in, and the Rollout are in another.
import { afterAll, expect, test } from "@jest/globals";
import { Application, Freight, KARGO, Rollout, Stage } from "@slipway/resources";
import { ArgoCdStandIn } from "@slipway/sandbox/servers/argo-cd";
import { startGitServer } from "@slipway/sandbox/servers/git";
import { stringify } from "yaml";
import { kubeconfigOf, restartWith } from "../support/service-processes.ts";
import {
  App,
  createProject,
  describeWithCorpus,
  eventually,
  gate,
  podTemplate,
  rolloutManifest,
  shared,
} from "../support/index.ts";
import { pooledSandbox } from "../support/pool.ts";
import { tcpProxy } from "../support/tcp-proxy.ts";
import { autoPromoteTo, createFreight, createStage, running } from "../support/stages.ts";

describeWithCorpus("with Stages in a management cluster", () => {
  const management = pooledSandbox("gateway", "stages");
  const closing = [];
  afterAll(() => Promise.all(closing.map((each) => each.close())));

  test("a canary ends by itself while the link is cut, and its Stage catches up afterwards", async () => {
    const [link, git] = await Promise.all([
      tcpProxy(shared.process("kube-apiserver").ports.https),
      startGitServer({ anonymous: true }),
    ]);
    const argoCd = new ArgoCdStandIn(shared.client);
    closing.push(argoCd, link, git);
    const env = {
      SLIPWAY_ARGOCD_KUBECONFIG: kubeconfigOf(
        shared,
        ({ clusters }) => (clusters[0].cluster.server = `https://127.0.0.1:${link.port}`),
      ),
    };
    await Promise.all(["gateway", "stages"].map((name) => restartWith(management, name, env)));

    const strategy = { canary: { steps: [{ setWeight: 50 }, { analysis: gate }] } };
    const [app, project] = await Promise.all([App.deploy(shared, strategy), createProject(management)]);
    const manifest = {
      apiVersion: "argoproj.io/v1alpha1",
      kind: Rollout.kind,
      ...rolloutManifest(strategy, { template: podTemplate("v2") }),
    };
    const repository = await git.createRepository("shop", { "web.yaml": stringify(manifest) });
    argoCd.addRepository(repository);
    await app.ns.create(Application, {
      metadata: { name: "web", annotations: { [KARGO.authorizedStage]: `${project.name}:prod` } },
      spec: {
        project: "default",
        source: { repoURL: repository.url, targetRevision: "main" },
        destination: { namespace: app.ns.name },
      },
    });
    await createStage(
      project,
      "prod",
      { direct: true },
      running({ uses: "argocd-update", config: { apps: [{ name: "web", namespace: app.ns.name }] } }),
    );
    await autoPromoteTo(project, "prod");
    const freight = await createFreight(project, "v2");
    await app.ns.expectToReach(Rollout, "web", {
      status: { canary: { currentStepAnalysisRunStatus: { status: "Running" } } },
    });
    await project.expectToReach(Stage, "prod", {
      status: { lastPromotion: { status: { phase: "Succeeded" } }, health: { status: "Progressing" } },
    });

    link.freeze();
    app.health = "good";
    await app.expectStatus({ phase: "Healthy", stableRS: await app.hash("v2") });
    await app.ns.expectToReach(Application, "web", { status: { health: { status: "Healthy" } } });
    await eventually(async () =>
      expect(await management.metric("stages", "slipway_cache_fresh", '"Application"')).toBe(0),
    );
    expect((await project.get(Freight, freight)).status.verifiedIn).toBeUndefined();

    link.admit();
    await project.expectToReach(Freight, freight, { status: { verifiedIn: { prod: {} } } });
  });
});
