import { generateKeyPairSync } from "node:crypto";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import {
  AnalysisRun,
  AnalysisTemplate,
  KARGO,
  Namespace as NamespaceKind,
  Promotion,
  Rollout,
  Secret,
  Service,
} from "@slipway/resources";
import { startGitHubStandIn } from "../../services/stages/src/clients/github/testing/stand-in.ts";
import {
  createProject,
  describeWithSandbox,
  eventually,
  Namespace,
  ownSandbox,
  podTemplate,
  replicas,
  serveHttp,
} from "../support/index.ts";
import { createFreight, createPromotion, createStage, running } from "../support/stages.ts";

const numbered = (prefix: string, count: number) =>
  Array.from({ length: count }, (_, index) => `${prefix}-${index + 1}`);
const [ANALYSIS, STAGES, TRAFFIC] = [numbered("analysis", 3), numbered("stages", 3), numbered("traffic", 2)];
const [APPS, UPDATED, PROMOTED] = [numbered("app", 150), numbered("app", 18), numbered("stage", 6)];

describeWithSandbox("replicas", () => {
  const sandbox = ownSandbox(replicas({ analysis: 3, stages: 3, traffic: 2, ibu: 0 }));
  const ns = new Namespace(sandbox, "shop");
  const asked = new Map<string, number>();
  let github, server;
  let isOpen = false;

  const expectShares = (names: string[], least: number) =>
    eventually(async () => {
      const shares = await Promise.all(names.map((name) => sandbox.metric(name, "slipway_share")));
      expect([shares.reduce((a, b) => a + b), Math.min(...shares) > least]).toEqual([1, true]);
    });
  const expectHealthy = () =>
    eventually(async () => {
      const behind = (await ns.list(Rollout)).filter(
        ({ metadata, status }) =>
          status?.phase !== "Healthy" || status.observedGeneration !== String(metadata.generation),
      );
      expect(behind.map(({ metadata }) => metadata.name).slice(0, 5)).toEqual([]);
    }, 150_000);
  const templateOf = (app: string, version: string) => ({
    ...podTemplate(version),
    metadata: { labels: { app } },
  });

  /** Waits until every run and Promotion has called the server once more. */
  function expectAllAtWork() {
    const before = new Map(asked);
    const paths = [...UPDATED, ...PROMOTED].map((name) => `/${name}`);
    return eventually(() =>
      expect(paths.filter((path) => (asked.get(path) ?? 0) <= (before.get(path) ?? 0))).toEqual([]),
    );
  }

  beforeAll(async () => {
    github = await startGitHubStandIn();
    // Each answer is different, so that one which is recorded twice shows.
    server = await serveHttp(({ url }, response) => {
      asked.set(url, (asked.get(url) ?? 0) + 1);
      response
        .setHeader("content-type", "application/json")
        .end(JSON.stringify({ isOpen, serial: asked.get(url) }));
    });
    await sandbox.client.create(NamespaceKind, { metadata: { name: ns.name } });
  });
  afterAll(() => github.close());

  test("of 150 Rollouts, each of three replicas does between 20% and 47% of the work", async () => {
    const poll = {
      name: "poll",
      interval: "2s",
      count: 500,
      inconclusiveLimit: 500,
      consecutiveSuccessLimit: 1,
      successCondition: "result.isOpen",
      failureCondition: "false",
      provider: { web: { url: `${server.url}/{{args.app}}` } },
    };
    const pod = { spec: { restartPolicy: "Never", containers: [{ name: "check", image: "check" }] } };
    const metrics = [poll, { name: "job", provider: { job: { spec: { template: pod } } } }];
    const measurementRetention = [{ metricName: "poll", limit: 500 }];
    await ns.create(AnalysisTemplate, {
      metadata: { name: "gate" },
      spec: { args: [{ name: "app" }], metrics, measurementRetention },
    });
    await expectShares(ANALYSIS, 0.3);

    for (const app of APPS) {
      const isUpdated = UPDATED.includes(app);
      if (isUpdated)
        await ns.create(Service, {
          metadata: { name: app },
          spec: { selector: { app }, ports: [{ port: 80 }] },
        });
      const analysis = { templates: [{ templateName: "gate" }], args: [{ name: "app", value: app }] };
      const canary = { ...(isUpdated && { canaryService: app }), steps: [{ setWeight: 50 }, { analysis }] };
      const spec = {
        replicas: Number(isUpdated),
        selector: { matchLabels: { app } },
        template: templateOf(app, "v1"),
      };
      await ns.create(Rollout, { metadata: { name: app }, spec: { ...spec, strategy: { canary } } });
    }
    await expectHealthy();

    for (const [metric, labels] of [
      ["slipway_pass_seconds_count", 'kind="Rollout"'],
      ["controller_clientset_k8s_request_total", 'kind="replicasets",verb="Create"'],
    ]) {
      const counts = await Promise.all(ANALYSIS.map((name) => sandbox.metric(name, metric, labels)));
      const total = counts.reduce((a, b) => a + b);
      expect(counts.filter((count) => !(count / total >= 0.2 && count / total <= 0.47))).toEqual([]);
    }
    const reported = await Promise.all(ANALYSIS.map((name) => sandbox.metric(name, "rollout_info")));
    expect(reported.reduce((a, b) => a + b)).toBe(APPS.length);
    for (const name of TRAFFIC)
      expect(await sandbox.metric(name, "slipway_grpc_calls_total", "/Route")).toBeGreaterThan(0);
  });

  test("scaling from 1 to 3 to 2 under load repeats no measurement, Job, commit or pull request", async () => {
    await sandbox.stop(...ANALYSIS.slice(1), ...STAGES.slice(1));
    const { project, repository } = await proposeInEachStage();
    for (const app of UPDATED) await ns.patch(Rollout, app, { spec: { template: templateOf(app, "v2") } });

    await Promise.all([...ANALYSIS.slice(1), ...STAGES.slice(1)].map((name) => sandbox.start(name)));
    await Promise.all([expectShares(ANALYSIS, 0.3), expectShares(STAGES, 0.3)]);
    await expectAllAtWork();
    const begun = PROMOTED.map((stage) => asked.get(`/began/${stage}`));
    expect(begun).toEqual(PROMOTED.map(() => 1));

    await sandbox.stop(ANALYSIS[0], STAGES[0], TRAFFIC[0]);
    await expectAllAtWork();
    isOpen = true;
    await expectHealthy();
    for (const stage of PROMOTED)
      await project.expectToReach(Promotion, stage, { status: { phase: "Succeeded" } });

    const runs = await ns.list(AnalysisRun);
    expect(runs.map(({ status }) => status.phase)).toEqual(UPDATED.map(() => "Successful"));
    for (const { status } of runs) {
      const [poll, job] = ["poll", "job"].map((name) =>
        status.metricResults.find((each) => each.name === name),
      );
      const serials = new Set(poll.measurements.map(({ value }) => JSON.parse(value).serial));
      // Two owners would each be given a serial of their own, but would not wait out each other's interval.
      const gaps = poll.measurements
        .slice(1)
        .map(
          ({ startedAt }, index) => Date.parse(startedAt) - Date.parse(poll.measurements[index].finishedAt),
        );
      expect(Math.min(...gaps)).toBeGreaterThanOrEqual(2000);
      expect([serials.size, job.count]).toEqual([poll.count, 1]);
    }
    const jobsMade = ns
      .writes()
      .filter(
        ({ verb, objectRef, responseStatus }) =>
          verb === "create" && objectRef.resource === "jobs" && responseStatus.code === 201,
      );
    expect(jobsMade).toHaveLength(UPDATED.length);
    expect(repository.pulls.map(({ title }) => title).sort()).toEqual(PROMOTED);
    expect(github.violations).toEqual([]);
    for (const { status } of await project.list(Promotion))
      expect(asked.has(`/pushed/${status.state.push.commit}`)).toBe(true);
    expect([...asked.keys()].filter((path) => path.startsWith("/pushed/"))).toHaveLength(PROMOTED.length);
  }, 300_000);

  /** Each Promotion pushes a branch, opens a pull request, and then polls the server until that opens. */
  async function proposeInEachStage() {
    const project = await createProject(sandbox);
    const repository = await github.createRepository("acme/config", { "values.yaml": "tag: v1\n" });
    const repoURL = repository.url;
    const privateKey = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({
      type: "pkcs1",
      format: "pem",
    });
    github.app = { id: "7", installation: "42", privateKey };
    await project.create(Secret, {
      metadata: { name: "app", labels: { [KARGO.credentialType]: "git" } },
      stringData: {
        repoURL,
        githubAppID: "7",
        githubAppInstallationID: "42",
        githubAppPrivateKey: privateKey,
      },
    });
    const freight = await createFreight(project, "v2");
    for (const stage of PROMOTED) {
      const call = (path: string, config = {}) => ({
        uses: "http",
        config: { url: server.url + path, ...config },
      });
      const steps = running(
        call(`/began/${stage}`),
        { uses: "git-clone", config: { repoURL, checkout: [{ branch: "main", path: "out" }] } },
        { uses: "yaml-update", config: { path: "out/values.yaml", updates: [{ key: "tag", value: stage }] } },
        { uses: "git-commit", config: { path: "out", message: stage } },
        { uses: "git-push", as: "push", config: { path: "out", generateTargetBranch: true } },
        call("/pushed/${{ outputs.push.commit }}"),
        {
          uses: "git-open-pr",
          config: {
            repoURL,
            provider: "github",
            sourceBranch: "${{ outputs.push.branch }}",
            targetBranch: "main",
          },
        },
        call(`/${stage}`, { successExpression: "response.body.isOpen", pollInterval: "1s" }),
      );
      await createStage(project, stage, { direct: true }, steps);
      await createPromotion(project, stage, stage, freight);
    }
    await eventually(() => expect(PROMOTED.filter((stage) => !asked.has(`/began/${stage}`))).toEqual([]));
    return { project, repository };
  }
});
