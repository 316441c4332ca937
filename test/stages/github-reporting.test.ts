import { afterAll, beforeAll, expect, test } from "@jest/globals";
import {
  Application,
  ApplicationHealth,
  ConfigMap,
  Deployment,
  DEPLOYMENT_URL,
  Lease,
  Role,
} from "@slipway/resources";
import { APPLICATION_CRD } from "@slipway/sandbox/servers/argo-cd/crd";
import { parseSlots, slotOf } from "../../packages/runtime/src/sharding/slots.ts";
import { startGitHubStandIn } from "../../services/stages/src/clients/github/testing/stand-in.ts";
import { SENDER_KEY } from "../../services/stages/src/reconcilers/github-reporting/sender/index.ts";
import {
  bodiesOf,
  headlinesOf,
  mergedPull,
  operationState,
  REVISION,
  statesOf,
} from "../../services/stages/src/reconcilers/github-reporting/testing/applications.ts";
import {
  createProject,
  describeWithSandbox,
  eventually,
  ownSandbox,
  SHORT_TIMERS,
} from "../support/index.ts";
import { createController, grantStatus } from "../support/replaced-tool.ts";
import { createFreight, createStage, promote } from "../support/stages.ts";
import { userWithRole } from "../support/user.ts";

const REPLICAS = ["stages-1", "stages-2"];

// The tests play Argo CD, and follow one cluster in order.
describeWithSandbox("reporting to a stand-in for GitHub", () => {
  const sandbox = ownSandbox(
    ["--replicas", "stages=2", "--replicas", "analysis=0", "--replicas", "traffic=0"],
    SHORT_TIMERS,
  );
  const startedAt = Date.now() - 120_000;
  let github, repository, ns, old, shop;

  beforeAll(async () => {
    github = await startGitHubStandIn();
    repository = await github.createRepository("acme/config");
    const path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
    await sandbox.client.call({ method: "POST", path, body: APPLICATION_CRD });
    ns = await createProject(sandbox);
    await ns.create(ConfigMap, { metadata: { name: "argocd-cm" }, data: { url: "https://cd.example.com" } });
  });
  afterAll(() => github.close());

  /** A sync that ended long enough ago for its health to count. */
  const status = (phase, health) => ({
    operationState: operationState(phase, { startedAt }),
    health: { status: health },
  });

  async function createApplication(name, initial, deploymentUrl?) {
    const [deployment, pull] = [
      github.createDeployment(repository),
      mergedPull(repository, [`${name}/app.yaml`]),
    ];
    const draft = {
      metadata: { name, annotations: { [DEPLOYMENT_URL]: deploymentUrl ?? deployment.url } },
      spec: { source: { repoURL: repository.url, path: name } },
      status: initial,
    };
    await eventually(() => ns.create(Application, draft));
    return { deployment, pull };
  }

  const expectReported = ({ deployment, pull }, states, headlines) =>
    eventually(() => expect([statesOf(deployment), headlinesOf(pull)]).toEqual([states, headlines]));
  const expectEvent = (name, fields) =>
    eventually(async () => expect(await ns.events(name)).toContainEqual(expect.objectContaining(fields)));

  test("is off without credentials, and says so once", () => {
    expect(sandbox.log("stages-1").match(/GitHub reporting is off/g)).toHaveLength(1);
  });

  test("waits while argocd-commenter is installed, and then announces no history", async () => {
    const name = "argocd-commenter-controller-manager";
    await grantStatus(ns, name, ApplicationHealth);
    await createController(ns, name);
    old = await createApplication("old", status("Succeeded", "Healthy"));

    await sandbox.kill(...REPLICAS);
    Object.assign(process.env, { GITHUB_ENTERPRISE_URL: github.url, GITHUB_TOKEN: github.password });
    await Promise.all(REPLICAS.map((replica) => sandbox.start(replica)));
    for (const replica of REPLICAS) expect(sandbox.log(replica)).toContain("argocd-commenter is installed");
    expect(await ns.list(ApplicationHealth)).toEqual([]);

    await ns.delete(Deployment, name);
    await ns.expectToReach(ApplicationHealth, "old", { metadata: { name: "old" } });
    expect(github.calls).toEqual([]);
  });

  test("a GitHub that hangs delays no Promotion, and a replica killed in mid-post loses and repeats nothing", async () => {
    let answer;
    github.spoil(/^POST.*comments/, { before: () => new Promise((resolve) => (answer = resolve)) });
    shop = await createApplication("shop", status("Running", "Progressing"));
    await eventually(() => expect(answer).toBeDefined());

    await createStage(ns, "prod");
    await promote(ns, "ship", "prod", await createFreight(ns, "v2"));
    await ns.patch(Application, "shop", { status: status("Succeeded", "Progressing") });
    await ns.expectToReach(ApplicationHealth, "shop", {
      metadata: { annotations: { "slipway/github-reports": expect.stringContaining("Succeeded") } },
    });
    expect(shop.pull.comments).toEqual([]);

    const leases = await sandbox.client.list(Lease, { labelSelector: "slipway/member-of=slipway-stages" });
    const owner = leases.find(({ metadata }) =>
      parseSlots(metadata.annotations["slipway/slots"]).has(slotOf(SENDER_KEY)),
    );
    await sandbox.kill(owner.spec.holderIdentity);
    answer();
    // Until the Lease expires, no replica is reporting.
    await ns.patch(Application, "shop", { status: status("Succeeded", "Healthy") });
    const unseen = await createApplication("unseen", status("Failed", "Healthy"));
    github.failLate.push(/^POST.*comments/);

    await expectReported(shop, ["queued", "in_progress", "success"], ["Syncing", "Synced", "Healthy"]);
    await expectReported(unseen, ["failure"], ["Failed"]);
    expect(bodiesOf(shop.pull.comments)[0]).toBe(
      `:warning: Syncing [shop](https://cd.example.com/applications/shop) to ${REVISION}`,
    );
    await ns.expectToReach(ApplicationHealth, "shop", { status: { lastHealthyRevision: REVISION } });
  });

  test("a deployment URL that is corrected after the sync gets one success", async () => {
    const wrong = shop.deployment.url.replace(/\d+$/, "99");
    const late = await createApplication("late", status("Succeeded", "Healthy"), wrong);
    await expectEvent("late", { reason: "DeploymentNotFound" });
    await ns.patch(Application, "late", {
      metadata: { annotations: { [DEPLOYMENT_URL]: late.deployment.url } },
    });
    await expectReported(late, ["success"], ["Synced", "Healthy"]);
    await expectEvent("late", {
      reason: "CreatedDeploymentStatus",
      source: { component: "application-health-deployment" },
    });
  });

  test("a deployment in another team's repository is left alone", async () => {
    const theirs = github.createDeployment(await github.createRepository("acme/theirs"));
    const prying = await createApplication("prying", status("Running", "Progressing"), theirs.url);
    await expectEvent("prying", { type: "Warning", reason: "DeploymentNotAllowed" });
    await expectReported(prying, [], ["Syncing"]);
    expect(statesOf(theirs)).toEqual([]);
  });

  test("a tenant cannot put reports in an outbox", async () => {
    const rules = [
      { apiGroups: [ApplicationHealth.group], resources: [ApplicationHealth.plural], verbs: ["*"] },
    ];
    await ns.create(Role, { metadata: { name: "records" }, rules });
    const kubectl = await userWithRole(ns, "records", ["patch", ApplicationHealth.plural]);
    const annotate = (pair) =>
      kubectl(["annotate", "--overwrite", "--dry-run=server", "applicationhealth/old", pair]);
    await annotate("note=harmless");
    await expect(annotate("slipway/github-reports={}")).rejects.toThrow("only a controller");
  });

  test("a deleted Application's deployment becomes inactive, and its record goes with it", async () => {
    await ns.patch(Application, "shop", {
      metadata: { finalizers: ["resources-finalizer.argocd.argoproj.io"] },
    });
    await ns.delete(Application, "shop");
    await eventually(() => expect(statesOf(shop.deployment).slice(3)).toEqual(["inactive"]));
    await ns.patch(Application, "shop", { metadata: { finalizers: null } });
    // The garbage collector may not have discovered the new kind yet, so the test stands in for it.
    await ns.delete(ApplicationHealth, "shop");
    await eventually(async () => expect(await ns.get(ApplicationHealth, "shop")).toBeUndefined());
  });

  test("every request was valid and in its turn, and the token is nowhere in the cluster", async () => {
    await expectReported(old, [], []);
    expect(github.violations).toEqual([]);
    const gaps = github.createdAt.slice(1).map((time, index) => time - github.createdAt[index]);
    expect(Math.min(...gaps)).toBeGreaterThan(900);
    expect(ns.writes().filter(({ objectRef }) => objectRef.resource === "applications")).toEqual([]);

    const stored = await ns.kubectl(["get", "events,applicationhealths", "--output", "json"]);
    expect(stored).toContain("CreateCommentError");
    expect([stored, ...REPLICAS.map((name) => sandbox.log(name))].join()).not.toContain(github.password);
  });
});
