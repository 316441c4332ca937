import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import {
  apiVersionOf,
  Application,
  ConfigMap,
  type Kind,
  Project,
  Secret,
  Stage,
  Warehouse,
} from "@slipway/resources";
import { parse } from "yaml";
import { startGitHubStandIn } from "../../services/stages/src/clients/github/testing/stand-in.ts";
import {
  bodiesOf,
  headlinesOf,
  mergedPull,
} from "../../services/stages/src/reconcilers/github-reporting/testing/applications.ts";
import {
  configMap,
  openShop,
  pausingRollout,
  preSyncJob,
  testStagesBeside,
} from "../support/argo-cd-cases.ts";
import {
  createProject,
  eventually,
  type Namespace,
  ownSandbox,
  succeeded,
  without,
} from "../support/index.ts";
import {
  blockingServer,
  createFreight,
  createPromotion,
  expectReady,
  from,
  running,
} from "../support/stages.ts";
import { ARGO_CD, runArgoCd, yamlOf } from "./support/argo-cd.ts";
import { describeWithPeers } from "./support/peers.ts";

const HEALTH_CHECKS = new URL("../../deploy/argo-cd/health-checks.yaml", import.meta.url);

describeWithPeers("Stages beside the real Argo CD", [...ARGO_CD], () => {
  const settings = {};
  let github;
  beforeAll(async () => {
    github = await startGitHubStandIn();
    Object.assign(settings, { GITHUB_ENTERPRISE_URL: github.url, GITHUB_TOKEN: github.password });
  });
  afterAll(() => github.close());

  const sandbox = ownSandbox(without("ibu"), settings);
  const argoCd = runArgoCd(sandbox, parse(readFileSync(HEALTH_CHECKS, "utf8")).data);
  beforeAll(() =>
    argoCd.ns.create(Secret, {
      metadata: { name: "github", labels: { "argocd.argoproj.io/secret-type": "repo-creds" } },
      stringData: {
        url: github.url,
        username: github.username,
        password: github.password,
        forceHttpBasicAuth: "true",
      },
    }),
  );

  /** A shop whose repository is on the stand-in for GitHub. */
  async function shopOnGitHub(name: string, files: object, spec: object = {}) {
    const hosted = await github.createRepository(`acme/${name}`, files);
    const shop = await openShop(argoCd, hosted.git, spec);
    const merge = async (changes: object) =>
      mergedPull(hosted, Object.keys(changes), await hosted.git.commit(changes));
    return { ...shop, merge };
  }

  test.concurrent("the comment names a degraded Rollout", async () => {
    const shop = await shopOnGitHub("degraded", { "web.yaml": pausingRollout("v1") });
    const pull = await shop.merge({ "web.yaml": pausingRollout("v2") });
    await shop.update(pull.commit);
    await argoCd.ns.expectToReach(Application, shop.name, { status: { health: { status: "Suspended" } } });
    await succeeded(shop.ns.slipway("abort", "web"));
    await eventually(
      () => expect(bodiesOf(pull.comments).at(-1)).toContain(`- Degraded \`${shop.name}/web\`: `),
      90_000,
    );
  });

  test.concurrent("the comment names a PreSync Job that failed", async () => {
    const shop = await shopOnGitHub("hook", { "web.yaml": configMap("web") });
    const pull = await shop.merge({ "job.yaml": preSyncJob(1) });
    await shop.update(pull.commit);
    await eventually(() => expect(headlinesOf(pull)).toEqual(["Syncing", "Failed"]));
    expect(bodiesOf(pull.comments)[1]).toContain(
      `- PreSync hook failed \`${shop.name}/migrate\`: Job has reached`,
    );
  });

  test.concurrent("self-heal adds no comment", async () => {
    const shop = await shopOnGitHub(
      "healed",
      { "web.yaml": configMap("web") },
      { syncPolicy: { automated: { selfHeal: true } } },
    );
    const pull = await shop.merge({ "web.yaml": configMap("web", "2") });
    await shop.update(pull.commit);
    for (const version of ["drift", "more drift"]) {
      await shop.ns.patch(ConfigMap, "web", { data: { version } });
      await shop.ns.expectToReach(ConfigMap, "web", { data: { version: "2" } });
    }
    // An Application's comments arrive in order, so none is still to come once the next release has its own.
    const next = await shop.merge({ "web.yaml": configMap("web", "3") });
    await shop.update(next.commit);
    await eventually(() => expect(headlinesOf(next)).toContain("Synced"));
    expect(headlinesOf(pull).join()).toMatch(/^(Syncing,)?Synced(,Healthy)?$/);
  });

  testStagesBeside(argoCd);

  test.concurrent("updateTargetRevision moves a chart together with the ref that it reads", async () => {
    const files = (version: string) => ({
      "chart/Chart.yaml": yamlOf({ apiVersion: "v2", name: "web", version: "1.0.0" }),
      "chart/templates/web.yaml": configMap("web", "v{{ .Values.version }}"),
      "prod.yaml": yamlOf({ version }),
      "policies/policy.yaml": configMap("policy", version),
    });
    const repository = await argoCd.createRepository(files("1"));
    const { url: repoURL } = repository;
    await repository.tag("old");
    const sources = [
      { repoURL, targetRevision: "old", path: "chart", helm: { valueFiles: ["$values/prod.yaml"] } },
      { repoURL, targetRevision: "old", path: "policies" },
      { repoURL, targetRevision: "old", ref: "values" },
    ];
    const shop = await openShop(argoCd, repository, { sources });
    const commit = await repository.commit(files("2"));
    expect(await shop.update(commit, { updateTargetRevision: true })).toMatchObject({ phase: "Succeeded" });
    expect(await shop.deployed()).toEqual({ web: "v2", policy: "1" });
    await expectReady(shop.ns, "test", "Verified");
  });

  test.concurrent("argocd-update prunes a Service whose port its replacement needs", async () => {
    const service = (name: string) =>
      yamlOf({
        apiVersion: "v1",
        kind: "Service",
        metadata: { name },
        spec: { type: "NodePort", ports: [{ port: 80, nodePort: 30080 }] },
      });
    const repository = await argoCd.createRepository({ "web.yaml": service("old") });
    const shop = await openShop(argoCd, repository, {
      syncPolicy: { automated: { prune: true }, syncOptions: ["PrunePropagationPolicy=background"] },
    });
    expect(await shop.update(await repository.commit({ "web.yaml": service("new") }))).toMatchObject({
      phase: "Succeeded",
    });
    expect((await shop.ns.kubectl(["get", "services", "--output=name"])).trim()).toBe("service/new");
  });

  /** Deploys one object as an Application of its own. Returns a function that waits for that to have a health. */
  async function deploy(ns: Namespace, kind: Kind, name: string, spec?: object) {
    const manifest = { apiVersion: apiVersionOf(kind), kind: kind.kind, metadata: { name }, spec };
    const application = `${name}-${ns.name}`;
    await argoCd.createApplication(
      application,
      await argoCd.createRepository({ "it.yaml": yamlOf(manifest) }),
      ns,
    );
    await argoCd.sync(application);
    return (status: string) =>
      argoCd.ns.expectToReach(Application, application, {
        status: { sync: { status: "Synced" }, health: { status } },
      });
  }

  test.concurrent("the health check follows a Stage through its Promotions", async () => {
    const [ns, gate] = await Promise.all([createProject(sandbox), blockingServer()]);
    const config = {
      url: gate.url,
      timeout: "2m",
      successExpression: "response.body.ok",
      failureExpression: "!response.body.ok",
    };
    const expectHealth = await deploy(ns, Stage, "test", {
      requestedFreight: [from({ direct: true })],
      ...running({ uses: "http", config }),
    });
    await expectReady(ns, "test", "NoFreight");
    await expectHealth("Healthy");
    for (const [name, isOk, health] of [
      ["bad", false, "Degraded"],
      ["good", true, "Healthy"],
    ] as const) {
      await createPromotion(ns, name, "test", await createFreight(ns, name));
      await expectHealth("Progressing");
      await gate.answer(isOk);
      await expectHealth(health);
    }
  });

  test.concurrent("the health check follows a Warehouse", async () => {
    const [ns, repository] = await Promise.all([createProject(sandbox), argoCd.createRepository({ a: "" })]);
    const git = { repoURL: repository.url, commitSelectionStrategy: "SemVer" };
    const expectHealth = await deploy(ns, Warehouse, "app", { subscriptions: [{ git }] });
    await expectHealth("Degraded");
    await repository.tag("v1.0.0");
    await succeeded(ns.slipway("warehouse", "refresh", "app"));
    await expectHealth("Healthy");
  });

  test.concurrent("the health check follows a Project", async () => {
    const taken = await sandbox.namespace();
    const expectHealth = await deploy(taken, Project, taken.name);
    await expectHealth("Degraded");
    await sandbox.kubectl(["label", "namespace", taken.name, "kargo.akuity.io/project=true"]);
    await expectHealth("Healthy");
  });
});
