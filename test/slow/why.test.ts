// Each test gets a release stuck for real. Where `why` prints a way on, the test takes it.
// New cases of wording belong in the table tests beside each why.ts.
import { expect, test } from "@jest/globals";
import {
  AnalysisTemplate,
  Application,
  KARGO,
  Rollout,
  Secret,
  Stage,
  timestamp,
  TrafficTarget,
  Warehouse,
} from "@slipway/resources";
import { HTTPRoute } from "../../packages/routers/src/gateway-api/kinds.ts";
import { startGitHubStandIn } from "../../services/stages/src/clients/github/testing/stand-in.ts";
import { accountWith } from "../support/accounts.ts";
import { backend, gatewayCanary } from "../support/gateway-api.ts";
import {
  App,
  createProject,
  describeWithCorpus,
  describeWithSandbox,
  eventually,
  gate,
  rolloutManifest,
  serveHttp,
  shared,
  slipway,
  succeeded,
} from "../support/index.ts";
import {
  autoPromoteTo,
  createFreight,
  createPromotion,
  createStage,
  blockingServer,
  running,
  verifiedBy,
} from "../support/stages.ts";
import { describeWithOstree, upgradeFixture } from "../support/upgrade.ts";
import { expectCause, follow } from "../support/why.ts";

const canary = (...steps) => ({ canary: { steps: [{ setWeight: 50 }, ...steps] } });
const deploy = (strategy, spec = {}) => App.deploy(shared, strategy, { replicas: 2, ...spec });

async function closedPort() {
  const { url, server } = await serveHttp(() => {});
  await new Promise((resolve) => server.close(resolve));
  return url;
}

describeWithSandbox("why, of a Rollout", () => {
  test.concurrent("a failed metric, with its value and its condition", async () => {
    const app = await deploy(canary({ analysis: gate }));
    await expectCause(app.ns, "Rollout/web", "Rollout", /^Rollout web is healthy/);
    await app.release("v2");
    await expectCause(
      app.ns,
      "Rollout/web",
      "Rollout AnalysisRun Metric",
      /^Metric health has taken \d+ of 600 measurements/,
    );
    app.health = "bad";
    await app.expectStatus({ phase: "Degraded" });
    const { state, commands } = await expectCause(
      app.ns,
      "Rollout/web",
      "Rollout AnalysisRun Metric",
      /^Metric health failed: it measured "?bad"?, and fails if result == "bad"\.$/,
    );
    expect(state).toBe("Stuck");
    expect(commands).toEqual(["slipway retry web", "slipway undo web --to-revision=1"]);
    expect(await succeeded(app.ns.slipway("why", "ro", "web"))).toMatch(
      /^Metric health failed.*\n\n✗ Rollout web is aborted.*\n└─ ✗ AnalysisRun web-\S+ ended Failed\n   └─ ✗ Metric health.*\n\nTo move on:\n/,
    );

    app.health = "good";
    await follow(app.ns, commands[0]);
    await app.expectStatus({ phase: "Healthy" });
  });

  test.concurrent("Prometheus that cannot be reached, before the run has given up", async () => {
    const strategy = canary({ analysis: { templates: [{ templateName: "up" }] } });
    const app = await App.prepare(shared, strategy);
    const provider = { prometheus: { address: await closedPort(), query: "up" } };
    const metric = {
      name: "up",
      interval: "1s",
      count: 600,
      consecutiveErrorLimit: 600,
      successCondition: "result[0] > 0",
      provider,
    };
    await app.ns.create(AnalysisTemplate, { metadata: { name: "up" }, spec: { metrics: [metric] } });
    await app.ns.create(Rollout, rolloutManifest(strategy, { replicas: 2 }));
    await app.expectStatus({ phase: "Healthy" });
    await app.release("v2");
    await expectCause(
      app.ns,
      "Rollout/web",
      "Rollout AnalysisRun Metric",
      /^Metric up cannot be measured: .*ECONNREFUSED/,
    );
  });

  test.concurrent("a pod that is not ready, also once the deadline has passed", async () => {
    const app = await deploy(canary({ analysis: gate }), { progressDeadlineSeconds: 6 });
    await app.release("v2", { "slipway/sim-ready": "false" });
    await expectCause(app.ns, "Rollout/web", "Rollout Pod", /^Pod web-\S+ is not ready/);
    await app.expectStatus({ phase: "Degraded" });
    const { state, chain } = await expectCause(
      app.ns,
      "Rollout/web",
      "Rollout Pod",
      /^Pod web-\S+ is not ready/,
    );
    expect(state).toBe("Stuck");
    expect(chain[1].subject.name).toContain(await app.hash("v2"));
  });

  test.concurrent("pods that a quota refuses", async () => {
    const app = await deploy(canary());
    await app.ns.kubectl(["create", "quota", "pods", "--hard=pods=2"]);
    // A quota refuses nothing until its controller has given it a status.
    await eventually(() =>
      expect(app.ns.kubectl(["run", "probe", "--image=probe", "--dry-run=server"])).rejects.toThrow(
        "exceeded quota",
      ),
    );
    await app.release("v2");
    await expectCause(app.ns, "Rollout/web", "Rollout ReplicaSet", /cannot create pods: .*quota/);
  });

  test.concurrent("a pause step, a timed one, a manual pause and a freeze", async () => {
    const app = await deploy(canary({ pause: {} }, { pause: { duration: "1h" } }));
    const cause = (pattern) => expectCause(app.ns, "Rollout/web", "Rollout", pattern);
    await app.release("v2");
    await follow(app.ns, (await cause(/is paused at step 2 of 3 until it is promoted\.$/)).commands[0]);
    await cause(/is paused at step 3 of 3 until \d{4}-/);
    await app.edit({ paused: true });
    await follow(app.ns, (await cause(/was paused by hand/)).commands[0]);
    await succeeded(app.ns.slipway("freeze", "--reason", "sale"));
    await follow(app.ns, (await cause(/is frozen.*sale/)).commands[0]);
    await follow(app.ns, (await cause(/is paused at step 3 of 3/)).commands[0]);
    await cause(/is healthy/);
  });

  test.concurrent("a Service that the traffic service is forbidden to switch", async () => {
    const app = await deploy({ blueGreen: { activeService: "active" } });
    const webhook = {
      name: "down.example.com",
      admissionReviewVersions: ["v1"],
      sideEffects: "None",
      clientConfig: { url: (await closedPort()).replace("http:", "https:") },
      namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": app.ns.name } },
      rules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["UPDATE"], resources: ["services"] }],
    };
    await app.ns.kubectl(
      ["create", "-f", "-"],
      JSON.stringify({
        apiVersion: "admissionregistration.k8s.io/v1",
        kind: "ValidatingWebhookConfiguration",
        metadata: { name: app.ns.name },
        webhooks: [webhook],
      }),
    );
    await eventually(() =>
      expect(app.ns.kubectl(["label", "service", "active", "a=b", "--dry-run=server"])).rejects.toThrow(
        "down.example.com",
      ),
    );
    await app.release("v2");
    await expectCause(app.ns, "Rollout/web", "Rollout", /cannot go on: the traffic service failed/);
  });

  test.concurrent("a failed Experiment", async () => {
    const analyses = [{ name: "check", templateName: "gate", requiredForCompletion: true }];
    const app = await deploy(
      canary({ experiment: { templates: [{ name: "new", specRef: "canary" }], analyses } }),
    );
    app.health = "bad";
    await app.release("v2");
    await app.expectStatus({ phase: "Degraded" });
    await expectCause(
      app.ns,
      "Rollout/web",
      "Rollout Experiment AnalysisRun Metric",
      /^Metric health failed/,
    );
  });

  test.concurrent("a blue-green preview that waits for a person", async () => {
    const app = await deploy({ blueGreen: { activeService: "active", autoPromotionEnabled: false } });
    await app.release("v2");
    await follow(
      app.ns,
      (await expectCause(app.ns, "Rollout/web", "Rollout", /is paused until it is promoted/)).commands[0],
    );
    await app.expectStatus({ phase: "Healthy" });
  });

  test.concurrent("a TrafficTarget whose cluster does not exist", async () => {
    const ns = await shared.namespace();
    const labels = { "shipper-app": "web", "shipper-release": "web-1" };
    await ns.create(TrafficTarget, {
      metadata: { name: "web-1", labels },
      spec: { clusters: [{ name: "mars", weight: 1 }] },
    });
    await expectCause(ns, "TrafficTarget/web-1", "TrafficTarget", /cannot be steered in cluster mars/);
  });

  test.concurrent("something that is not there, or is no kind", async () => {
    const ns = await shared.namespace();
    expect(await ns.slipway("why", "rollout/none")).toEqual({
      code: 1,
      stdout: "",
      stderr: `error: there is no Rollout "none" in namespace "${ns.name}"\n`,
    });
    expect(await ns.slipway("why", "pod/none")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("the kinds are stage,"),
    });
  });
});

describeWithSandbox("why, of a Stage", () => {
  test.concurrent(
    "Freight that nobody has promoted, that is not verified upstream, and that has to soak",
    async () => {
      const [ns, judge] = await Promise.all([createProject(shared), blockingServer()]);
      await createStage(ns, "test", { direct: true }, await verifiedBy(ns, judge.url));
      await createStage(ns, "prod", { stages: ["test"], requiredSoakTime: "1h" });
      await autoPromoteTo(ns, "prod");
      await createFreight(ns, "1");
      const cause = (kinds, pattern) => expectCause(ns, "Stage/prod", kinds, pattern);

      await follow(
        ns,
        (
          await cause(
            "Stage Stage",
            /^Stage test waits for somebody to promote Freight \w+-\w+, because auto-promotion is off/,
          )
        ).commands[0],
      );
      await judge.answer(false);
      // Until the Stage has recorded the verdict, the cause is the same but the way on is to stop the verification.
      await ns.expectToReach(Stage, "test", {
        status: { freightHistory: [{ verificationHistory: [{ phase: "Failed" }] }] },
      });
      await follow(
        ns,
        (await cause("Stage Stage AnalysisRun Metric", /^Metric ok failed: it measured false/)).commands[0],
      );
      await judge.answer(true);
      await follow(
        ns,
        (await cause("Stage", /^Stage prod waits for Freight \S+ to soak in test until \d{4}-/)).commands[0],
      );
      await ns.expectToReach(Stage, "prod", {
        status: { lastPromotion: { status: { phase: "Succeeded" } } },
      });
    },
  );

  test.concurrent("a closed window, from the Stage and from the Promotion that it holds", async () => {
    const ns = await createProject(shared);
    await createStage(ns, "prod");
    const windows = JSON.stringify([{ kind: "deny", schedule: "* * * * *", duration: "1h" }]);
    await ns.patch(Stage, "prod", { metadata: { annotations: { "slipway/promotion-windows": windows } } });
    const freight = await createFreight(ns, "1");
    await expectCause(
      ns,
      "Stage/prod",
      "Stage",
      /holds Freight \S+, because the promotion windows are closed/,
    );
    await createPromotion(ns, "ship", "prod", freight);
    const { commands } = await expectCause(
      ns,
      "Promotion/ship",
      "Promotion Stage",
      /holds the Promotion ship, because the promotion windows are closed/,
    );
    await follow(ns, commands[0]);
    await expectCause(ns, "Promotion/ship", "Promotion", /has succeeded/);
  });

  test.concurrent("an open pull request, at a stand-in for GitHub", async () => {
    const [ns, github] = await Promise.all([createProject(shared), startGitHubStandIn()]);
    try {
      github.tokens.push("secret");
      const { url: repoURL } = await github.createRepository(`acme/${ns.name}`, {
        "values.yaml": "tag: v1\n",
      });
      await ns.create(Secret, {
        metadata: { name: "git", labels: { [KARGO.credentialType]: "git" } },
        stringData: { repoURL, username: "robot", password: "secret" },
      });
      const host = { repoURL, provider: "github" };
      const steps = running(
        { uses: "git-clone", config: { repoURL, checkout: [{ branch: "main", path: "out" }] } },
        { uses: "yaml-update", config: { path: "out/values.yaml", updates: [{ key: "tag", value: "v2" }] } },
        { uses: "git-commit", config: { path: "out", message: "Ship v2" } },
        { uses: "git-push", as: "push", config: { path: "out", generateTargetBranch: true } },
        {
          uses: "git-open-pr",
          as: "open",
          config: { ...host, sourceBranch: "${{ outputs.push.branch }}", targetBranch: "main" },
        },
        { uses: "git-wait-for-pr", config: { ...host, prNumber: "${{ outputs.open.pr.id }}" } },
      );
      await createStage(ns, "prod", { direct: true }, steps);
      await createPromotion(ns, "ship", "prod", await createFreight(ns, "2"));
      const { state, commands } = await expectCause(
        ns,
        "Stage/prod",
        "Stage Promotion",
        /^Promotion ship is at step 6 of 6 \(git-wait-for-pr\): waiting for http\S+\/pull\/1 to be merged/,
      );
      expect(state).toBe("Waiting");
      await follow(ns, commands[0]);
      await expectCause(ns, "Stage/prod", "Stage Promotion", /^Promotion ship ended Aborted/);
    } finally {
      await github.close();
    }
  });

  test.concurrent("a failed step, and a registry that cannot be reached", async () => {
    const ns = await createProject(shared);
    await createStage(
      ns,
      "test",
      { direct: true },
      running({ uses: "fail", config: { message: "no room" } }),
    );
    await createStage(ns, "prod");
    const repoURL = `${new URL(await closedPort()).host}/web`;
    await ns.create(Warehouse, {
      metadata: { name: "app" },
      spec: { subscriptions: [{ image: { repoURL } }] },
    });
    await expectCause(ns, "Stage/prod", "Stage Warehouse", /^Warehouse app makes no Freight: .*ECONNREFUSED/);
    await ns.delete(Warehouse, "app");
    await createPromotion(ns, "ship", "test", await createFreight(ns, "1"));
    await expectCause(
      ns,
      "Stage/test",
      "Stage Promotion",
      /^Promotion ship ended Failed at step 1 of 1 \(fail\): .*no room/,
    );
    await createFreight(ns, "2");
    await expectCause(
      ns,
      "Stage/test",
      "Stage",
      /waits for somebody to promote .*last Promotion ended Failed/,
    );
  });
});

describeWithCorpus("why, through other tools' objects, whose status the test writes", () => {
  test.concurrent("a route that its gateway has not verified", async () => {
    const strategy = gatewayCanary([{ setWeight: 50 }, { pause: {} }]);
    const app = await App.prepare(shared, strategy);
    const { ns } = app;
    await ns.create(HTTPRoute, {
      metadata: { name: "web" },
      spec: {
        parentRefs: [{ name: "edge" }],
        rules: [{ backendRefs: [backend("stable"), backend("canary")] }],
      },
    });
    await ns.create(Rollout, rolloutManifest(strategy, { replicas: 2 }));
    await app.expectStatus({ phase: "Healthy" });
    async function report(status, message) {
      const { generation } = (await ns.get(HTTPRoute, "web")).metadata;
      const conditions = ["Accepted", "ResolvedRefs"].map((type) => ({
        type,
        status,
        message,
        reason: type,
        observedGeneration: generation,
        lastTransitionTime: timestamp(Date.now()),
      }));
      await ns.patch(
        HTTPRoute,
        "web",
        {
          status: {
            parents: [{ parentRef: { name: "edge" }, controllerName: "example.com/stand-in", conditions }],
          },
        },
        "status",
      );
    }
    await report("True", "");
    await app.release("v2");
    await app.expectStatus({ canary: { weights: { canary: { weight: 50 }, verified: false } } });
    await expectCause(
      ns,
      "Rollout/web",
      "Rollout Route HTTPRoute",
      /^HTTPRoute web has not been accepted by its gateway/,
    );
    await report("False", "no listener matches");
    await expectCause(
      ns,
      "Rollout/web",
      "Rollout Route HTTPRoute",
      /is refused by Gateway edge: .*no listener matches/,
    );
  });

  test.concurrent("a degraded Application, and the Rollout in it, as far as the caller may see", async () => {
    const [ns, app] = await Promise.all([createProject(shared), deploy(canary({ analysis: gate }))]);
    const spec = {
      project: "default",
      source: { repoURL: "https://git.test/shop" },
      destination: { name: "in-cluster" },
    };
    await ns.create(Application, {
      metadata: { name: "web", annotations: { [KARGO.authorizedStage]: `${ns.name}:prod` } },
      spec,
    });
    const apps = [{ name: "web", namespace: ns.name }];
    await createStage(ns, "prod", { direct: true }, running({ uses: "argocd-update", config: { apps } }));
    await createPromotion(ns, "ship", "prod", await createFreight(ns, "2"));
    const { operation } = await ns.expectToReach(Application, "web", { operation: {} });
    await expectCause(ns, "Stage/prod", "Stage Promotion Application", /^Application web is syncing/);

    const now = timestamp(Date.now());
    const degraded = (resource) => ({
      health: { status: "Degraded" },
      resources: [{ ...resource, health: { status: "Degraded", message: "it fell over" } }],
    });
    const operationState = {
      operation,
      phase: "Succeeded",
      syncResult: { revision: "a" },
      startedAt: now,
      finishedAt: now,
    };
    const status = {
      operationState,
      reconciledAt: now,
      sync: { status: "Synced", revision: "a" },
      ...degraded({ group: "batch", kind: "Job", name: "migrate" }),
    };
    await ns.patch(Application, "web", {
      metadata: { annotations: { "argocd.argoproj.io/refresh": null } },
      operation: null,
      status,
    });
    await expectCause(
      ns,
      "Stage/prod",
      "Stage Application",
      /^Application web is Degraded: Job migrate is Degraded \(it fell over\)/,
    );

    app.health = "bad";
    await app.release("v2");
    await app.expectStatus({ phase: "Degraded" });
    await ns.patch(Application, "web", {
      status: {
        resources: [
          { group: "argoproj.io", kind: "Rollout", namespace: app.ns.name, name: "web", status: "Synced" },
        ],
      },
    });
    const { remedies } = await expectCause(
      ns,
      "Stage/prod",
      "Stage Application Rollout AnalysisRun Metric",
      /^Metric health failed/,
    );
    expect(remedies[0].command).toBe(`slipway retry web -n ${app.ns.name}`);

    const token = await accountWith(
      ns,
      "viewer",
      ["get"],
      ["stages.kargo.akuity.io", "applications.argoproj.io"],
    );
    const seen = await slipway(["why", "stage/prod", "-n", ns.name], {
      env: { ...shared.env, SLIPWAY_TOKEN: token },
    });
    expect(seen).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/Not seen: Rollout \S+\/web: user .* may not get rollouts/),
    });
    expect(seen.stdout).not.toContain("Metric");
  });
});

describeWithOstree("why, of a node upgrade", () => {
  const { sandbox, newNode } = upgradeFixture();

  test("a failed Prep", async () => {
    const bench = await newNode();
    const { image } = await bench.seed("2.0.0");
    await bench.patch({ spec: { stage: "Prep", seedImageRef: { version: "3.0.0", image } } });
    const { commands } = await expectCause(
      { sandbox, name: "" },
      "ImageBasedUpgrade/upgrade",
      "ImageBasedUpgrade",
      /failed in Prep: .*2\.0\.0/s,
    );
    const cli = (...args) => succeeded(slipway(args, { env: sandbox.env }));
    await cli(...commands[0].split(" ").slice(1));
    await bench.until("Idle", "Idle");
    expect(await cli("why", "ibu")).toBe(
      "ImageBasedUpgrade upgrade is idle; the last upgrade from 1.0.0 to 3.0.0 failed.\n",
    );
    await eventually(async () =>
      expect(await cli("timeline", "ibu")).toMatch(
        /\(ibu\) +\w*Failed .*\n.*admin +Requested +asked for the stage Idle/s,
      ),
    );
  });
});
