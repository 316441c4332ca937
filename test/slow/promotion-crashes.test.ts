import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import {
  AnalysisRun,
  AnalysisTemplate,
  Application,
  ConfigMap,
  Freight,
  KARGO,
  ProjectConfig,
  Promotion,
  Secret,
  Stage,
} from "@slipway/resources";
import { ArgoCdStandIn } from "@slipway/sandbox/servers/argo-cd";
import { stringify } from "yaml";
import { layoutOf } from "../../packages/sandbox/src/cluster/layout.ts";
import { startGitHubStandIn } from "../../services/stages/src/clients/github/testing/stand-in.ts";
import { holdingProxy } from "../support/holding-proxy.ts";
import {
  createProject,
  describeWithCorpus,
  eventually,
  freightDraft,
  inCorpus,
  ownSandbox,
} from "../support/index.ts";

/** A step with no request of its own is held while its config reads a ConfigMap, or while its output is stored. */
const reading = (step) => ({ when: "before", line: `GET .*/configmaps/${step}$` });
const storing = (text, when = "before") => ({ when, line: "PATCH .*/promotions/.*/status", text });
const around = (what, request) =>
  ["before", "after"].map((when) => [`${when} ${what}`, { ...request, when }]);

const MOMENTS = [
  ...around("the Promotion is created", { line: "POST .*/promotions$", hasFiles: false }),
  ["while git-clone fetches", { when: "after", line: "POST .*/git-upload-pack" }],
  ...around("git-clone creates a branch", {
    line: "POST .*/git-receive-pack",
    text: "heads/stage/",
  }),
  ["before copy", reading("copy")],
  ["after copy, before yaml-update", reading("edit")],
  ["after yaml-update, before git-commit", reading("commit")],
  ["after git-commit, before git-push", reading("push")],
  ...around("git-push pushes", { line: "POST .*/git-receive-pack", text: "heads/kargo/" }),
  ...around("git-open-pr opens", { line: "POST .*/pulls$" }),
  ["while git-wait-for-pr waits", storing('"open":true', "after")],
  [
    "while git-wait-for-pr waits, and the merge happens unseen",
    { ...storing('"open":true', "after"), review: "meanwhile" },
  ],
  ["after git-wait-for-pr sees the merge", { ...storing('"merged":true'), review: "before the kill" }],
  ...around("argocd-update asks for a sync", {
    line: "PATCH .*/applications/",
    text: '"operation"',
    review: "before the kill",
  }),
  ["after the last step", { ...storing('"phase":"Succeeded"'), review: "before the kill" }],
  ...around("the AnalysisRun is created", {
    line: "POST .*/analysisruns$",
    hasFiles: false,
    review: "before the kill",
  }),
] as [string, Record<string, string | boolean>][];

const MOMENTS_A_KILL = 8;
const PATIENCE_MS = 170_000;

function stepsFor(repoURL, namespace) {
  const host = { repoURL, provider: "github" };
  const afterReading = (name, text) => `\${{ configMap("${name}").text ?? "${text}" }}`;
  const checkout = [
    { branch: "main", path: "src" },
    { branch: "stage/prod", create: true, path: "out" },
  ];
  const sources = [{ repoURL, desiredRevision: "${{ outputs.wait.commit }}" }];
  return [
    { uses: "git-clone", config: { repoURL, checkout } },
    { uses: "copy", config: { inPath: afterReading("copy", "src"), outPath: "out" } },
    {
      uses: "yaml-update",
      as: "edit",
      config: { path: afterReading("edit", "out/app.yaml"), updates: [{ key: "data.tag", value: "v2" }] },
    },
    { uses: "git-commit", as: "commit", config: { path: "out", message: afterReading("commit", "Ship v2") } },
    {
      uses: "git-push",
      as: "push",
      config: { path: afterReading("push", "out"), generateTargetBranch: true },
    },
    {
      uses: "git-open-pr",
      as: "open",
      config: { ...host, sourceBranch: "${{ outputs.push.branch }}", targetBranch: "stage/prod" },
    },
    { uses: "git-wait-for-pr", as: "wait", config: { ...host, prNumber: "${{ outputs.open.pr.id }}" } },
    { uses: "argocd-update", config: { apps: [{ name: "app", namespace, sources }] } },
  ];
}

describeWithCorpus("killing stages, with stand-ins for GitHub and Argo CD", () => {
  let github, argoCd, proxies;
  afterAll(async () => {
    await Promise.all([argoCd, github, proxies.api, proxies.host].map((server) => server.close()));
  });
  const sandbox = ownSandbox(["--crds", inCorpus("argo-cd")]);
  const layout = layoutOf(sandbox.dir);

  /** From a Project's moment until the kill, none of its writes gets out, so one kill serves many moments. */
  const awaited = new Map();
  function shouldHold(when, request, body) {
    const victim = awaited.get(/project-\w+/.exec(request)?.[0]);
    if (victim === undefined) return false;
    const { line, text = "" } = victim.moment;
    const isMoment = when === victim.moment.when && new RegExp(line).test(request) && body.includes(text);
    victim.isHeld ||= isMoment;
    return isMoment || (victim.isHeld && !request.startsWith("GET"));
  }

  beforeAll(async () => {
    github = await startGitHubStandIn();
    argoCd = new ArgoCdStandIn(sandbox.client);
    const apiServer = `https://127.0.0.1:${sandbox.process("kube-apiserver").ports.https}`;
    const tls = { cert: readFileSync(layout.certificate), key: readFileSync(layout.tlsKey) };
    proxies = {
      host: await holdingProxy(github.url, shouldHold),
      api: await holdingProxy(apiServer, shouldHold, tls),
    };
    for (const service of ["stages", "analysis"]) {
      const path = layout.kubeconfig(service);
      writeFileSync(path, readFileSync(path, "utf8").replace(apiServer, proxies.api.url));
      await sandbox.start(service);
    }
  });

  /** A Project that promotes as soon as it has Freight. */
  async function prepare() {
    const project = await createProject(sandbox);
    const app = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "app" }, data: { tag: "v1" } };
    const repository = await github.createRepository(`acme/${project.name}`, { "app.yaml": stringify(app) });
    const repoURL = repository.url.replace(github.url, proxies.host.url);
    argoCd.addRepository(repository.git, repoURL);
    await project.create(Secret, {
      metadata: { name: "git", labels: { [KARGO.credentialType]: "git" } },
      stringData: { repoURL, username: github.username, password: github.password },
    });
    await project.create(Application, {
      metadata: { name: "app", annotations: { [KARGO.authorizedStage]: `${project.name}:prod` } },
      spec: {
        project: "default",
        source: { repoURL, targetRevision: "stage/prod" },
        destination: { namespace: project.name },
      },
    });
    const metric = {
      name: "up",
      successCondition: "result[0] == 1",
      provider: { prometheus: { query: "vector(1)" } },
    };
    await project.create(AnalysisTemplate, { metadata: { name: "up" }, spec: { metrics: [metric] } });
    await project.create(ProjectConfig, {
      metadata: { name: project.name },
      spec: { promotionPolicies: [{ stageSelector: { name: "prod" }, autoPromotionEnabled: true }] },
    });
    await project.create(Stage, {
      metadata: { name: "prod" },
      spec: {
        requestedFreight: [{ origin: { kind: "Warehouse", name: "shop" }, sources: { direct: true } }],
        promotionTemplate: { spec: { steps: stepsFor(repoURL, project.name) } },
        verification: { analysisTemplates: [{ name: "up" }] },
      },
    });
    return { project, repository };
  }

  /** Merges the pull request once the Promotion waits for it, and spares it the poll interval. */
  async function review({ project, repository }) {
    const { metadata } = await eventually(async () => {
      const [promotion] = await project.list(Promotion);
      expect(promotion?.status).toMatchObject({ state: { wait: { pr: { open: true } } } });
      return promotion;
    }, PATIENCE_MS);
    await repository.merge(1);
    await project.patch(Promotion, metadata.name, {
      metadata: { annotations: { [KARGO.refresh]: "merged" } },
    });
  }

  async function expectOneOfEverything({ project, repository }) {
    const { status } = await eventually(async () => {
      const [promotion] = await project.list(Promotion);
      expect(promotion?.status?.finishedAt).toBeDefined();
      return promotion;
    });
    expect(status).toMatchObject({ phase: "Succeeded" });
    const stage = await project.expectToReach(Stage, "prod", {
      status: { freightHistory: [{ verificationHistory: [{ phase: "Successful" }] }] },
    });

    // Every commit that the server was ever sent, even one that a forced push has replaced.
    const objects = await repository.git.git(["cat-file", "--batch-all-objects", "--batch-check"]);
    const commits = objects.match(/^\w+(?= commit)/gm);
    const subjects = await repository.git.git(["show", "--no-patch", "--format=%s", ...commits]);
    expect(subjects.trim().split("\n").toSorted()).toEqual(["Initial commit", "Merge 1", "Ship v2", "Start"]);
    expect(repository.pulls).toMatchObject([{ state: "merged" }]);
    expect((await project.get(Application, "app"))!.status!.history).toMatchObject([
      { revision: repository.pulls[0].commit },
    ]);
    expect(await project.get(ConfigMap, "app")).toMatchObject({ data: { tag: "v2" } });
    expect(await project.list(Promotion)).toHaveLength(1);
    const { analysisRun } = stage.status.freightHistory[0].verificationHistory[0];
    expect(await project.list(AnalysisRun)).toMatchObject([{ metadata: { name: analysisRun.name } }]);
    expect(github.violations).toEqual([]);
  }

  async function crash(victims) {
    const reviewed = (time) =>
      Promise.all(victims.filter(({ moment }) => moment.review === time).map(review));
    const freight = freightDraft("shop", { images: [{ repoURL: "shop", tag: "v2" }] });
    for (const victim of victims) awaited.set(victim.project.name, victim);
    await Promise.all(victims.map(({ project }) => project.create(Freight, freight)));
    await Promise.all([
      reviewed("before the kill"),
      eventually(
        () => expect(victims.filter(({ isHeld }) => !isHeld).map(({ name }) => name)).toEqual([]),
        PATIENCE_MS,
      ),
    ]);

    await sandbox.kill("stages");
    awaited.clear();
    proxies.api.dropHeld();
    proxies.host.dropHeld();
    for (const { project, moment, keepsFiles } of victims) {
      if (keepsFiles || moment.hasFiles === false) continue;
      const [{ metadata }] = await project.list(Promotion);
      rmSync(join(layout.data("stages"), "promotions", metadata.uid), { recursive: true, maxRetries: 5 });
    }
    await reviewed("meanwhile");
    await sandbox.start("stages");
  }

  for (let first = 0; first < MOMENTS.length; first += MOMENTS_A_KILL) {
    const victims = MOMENTS.slice(first, first + MOMENTS_A_KILL).flatMap(([name, moment]) =>
      moment.hasFiles === false
        ? [{ name, moment }]
        : [
            { name: `${name}, keeping its files`, moment, keepsFiles: true },
            { name: `${name}, losing its files`, moment },
          ],
    );

    describe("loses nothing and repeats nothing", () => {
      beforeAll(async () => {
        await Promise.all(victims.map(async (victim) => Object.assign(victim, await prepare())));
        await crash(victims);
      }, 2 * PATIENCE_MS);

      test.each(victims.map((victim) => [victim.name, victim]))("%s", async (_name, victim) => {
        if (victim.moment.review === undefined) await review(victim);
        await expectOneOfEverything(victim);
      });
    });
  }
});
