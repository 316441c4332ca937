// Stages beside Argo CD. These run against the real one in test/peers, and against the stand-in everywhere else.
import { expect, test } from "@jest/globals";
import { apiVersionOf, Application, ConfigMap, KARGO, Promotion, Rollout, Stage } from "@slipway/resources";
import type { Files, GitRepository } from "@slipway/sandbox/servers/git";
import { podTemplate, rolloutManifest } from "./app.ts";
import { type argoCdUser, yamlOf } from "./argo-cd.ts";
import { succeeded } from "./process.ts";
import { createProject } from "./project.ts";
import { createFreight, createPromotion, createStage, expectReady, running } from "./stages.ts";
import { eventually } from "./wait.ts";
import { expectCause } from "./why.ts";

type ArgoCd = ReturnType<typeof argoCdUser>;

export const configMap = (name: string, version = "1") =>
  yamlOf({ apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data: { version } });

export const preSyncJob = (exitCode: number) =>
  yamlOf({
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: { name: "migrate", annotations: { "argocd.argoproj.io/hook": "PreSync" } },
    spec: {
      backoffLimit: 0,
      template: {
        metadata: { annotations: { "slipway/sim-exit-code": String(exitCode) } },
        spec: { restartPolicy: "Never", containers: [{ name: "migrate", image: "migrate:1" }] },
      },
    },
  });

export const pausingRollout = (version: string) =>
  yamlOf({
    apiVersion: apiVersionOf(Rollout),
    kind: Rollout.kind,
    ...rolloutManifest(
      { canary: { steps: [{ pause: {} }] } },
      { replicas: 1, template: podTemplate(version) },
    ),
  });

/** A Project with an Application of the same name, which deploys into it and has been synced once. */
export async function openShop(argoCd: ArgoCd, repository: GitRepository, spec: object = {}) {
  const ns = await createProject(argoCd.ns.sandbox);
  const { name } = ns;
  const target = { name, namespace: argoCd.ns.name };
  const metadata = { annotations: { [KARGO.authorizedStage]: `${name}:test` } };
  await argoCd.createApplication(name, repository, ns, { spec, metadata });
  if (!spec.syncPolicy?.automated) await argoCd.sync(name);
  await argoCd.ns.expectToReach(Application, name, {
    status: {
      sync: { status: "Synced" },
      health: { status: "Healthy" },
      operationState: { phase: "Succeeded" },
    },
  });
  await createStage(ns, "test");
  let promotions = 0;

  /** Runs a Promotion with this one step to its end, and returns its status. */
  async function run(uses: string, fields: object = {}) {
    const promotion = `p${++promotions}`;
    await ns.patch(Stage, "test", { spec: running({ uses, config: { apps: [{ ...target, ...fields }] } }) });
    await createPromotion(ns, promotion, "test", await createFreight(ns, promotion));
    return (await ns.expectToReach(Promotion, promotion, { status: { finishedAt: expect.any(String) } }))
      .status!;
  }

  return {
    ns,
    name,
    run,
    update: (desiredRevision: string, more = {}) =>
      run("argocd-update", { sources: [{ repoURL: repository.url, desiredRevision, ...more }] }),
    application: async () => (await argoCd.ns.get(Application, name))!,
    /** The version of each ConfigMap that is deployed. */
    deployed: async () =>
      Object.fromEntries(
        (await ns.list(ConfigMap)).flatMap(({ metadata, data }) =>
          data?.version ? [[metadata.name, data.version]] : [],
        ),
      ),
    /** Waits until the Stage has judged the Application as compared with this revision. */
    expectHealthAt: (revision: string, status: string) =>
      ns.expectToReach(Stage, "test", {
        status: { health: { status, output: [{ applicationStatuses: [{ sync: { revision } }] }] } },
      }),
  };
}

export function testStagesBeside(argoCd: ArgoCd) {
  async function shopWith(files: Files, spec: object = {}) {
    const repository = await argoCd.createRepository(files);
    return { repository, ...(await openShop(argoCd, repository, spec)) };
  }
  const automated = (policy = {}) => ({ syncPolicy: { automated: policy } });

  test.concurrent(
    "updateTargetRevision moves one source to a tag, and leaves another of its repository pinned",
    async () => {
      const files = (version) => ({
        "web/web.yaml": configMap("web", version),
        "policies/policy.yaml": configMap("policy", version),
      });
      const repository = await argoCd.createRepository(files("1"));
      for (const tag of ["old", "v3-pinned"]) await repository.tag(tag);
      const sources = [
        { repoURL: repository.url, path: "web", targetRevision: "old" },
        { repoURL: repository.url, path: "policies", targetRevision: "v3-pinned" },
      ];
      const shop = await openShop(argoCd, repository, { sources });
      await repository.commit(files("2"));
      await repository.tag("new");

      expect(await shop.update("new", { updateTargetRevision: true })).toMatchObject({ phase: "Succeeded" });
      expect((await shop.application()).spec.sources).toEqual([
        { ...sources[0], targetRevision: "new" },
        sources[1],
      ]);
      expect(await shop.deployed()).toEqual({ web: "2", policy: "1" });
      await expectReady(shop.ns, "test", "Verified");
    },
  );

  test.concurrent(
    "argocd-wait fails on a commit that cannot be read, and then waits for the fix to be synced",
    async () => {
      const shop = await shopWith({ "web.yaml": configMap("web") }, automated());
      await shop.repository.commit({ "web.yaml": `${configMap("web")}broken: [` });
      expect(await shop.run("argocd-wait", { waitFor: ["health"] })).toMatchObject({
        phase: "Failed",
        message: expect.stringMatching(/ComparisonError: .*web\.yaml/),
      });

      await shop.repository.commit({ "web.yaml": configMap("web", "2") });
      expect(await shop.run("argocd-wait", { waitFor: ["health"] })).toMatchObject({ phase: "Succeeded" });
      expect(await shop.deployed()).toEqual({ web: "2" });
    },
  );

  test.concurrent.each([{ prune: true }, { prune: true, selfHeal: true }])(
    "argocd-update prunes under %j, with one whole sync, but does not empty the Application",
    async (policy) => {
      const shop = await shopWith(
        { "web.yaml": configMap("web"), "old.yaml": configMap("old") },
        automated(policy),
      );
      const commit = await shop.repository.commit({ "web.yaml": configMap("web", "2"), "old.yaml": null });
      expect(await shop.update(commit)).toMatchObject({ phase: "Succeeded" });
      await expectReady(shop.ns, "test", "Verified");
      expect(await shop.deployed()).toEqual({ web: "2" });
      expect((await shop.application()).status!.history).toHaveLength(2);

      const empty = await shop.repository.commit({ "web.yaml": null, "README.md": "Nothing is left." });
      expect(await shop.update(empty)).toMatchObject({
        phase: "Errored",
        message: expect.stringContaining("allowEmpty"),
      });
      expect(await shop.deployed()).toEqual({ web: "2" });

      await argoCd.ns.patch(Application, shop.name, { spec: automated({ allowEmpty: true }) });
      expect(await shop.update(empty)).toMatchObject({ phase: "Succeeded" });
      await eventually(async () => expect(await shop.deployed()).toEqual({}));
    },
  );

  test.concurrent("a branch that has moved past desiredRevision is synced twice, and no more", async () => {
    const shop = await shopWith({ "web.yaml": configMap("web") });
    const wanted = await shop.repository.commit({ "web.yaml": configMap("web", "2") });
    const later = await shop.repository.commit({ "web.yaml": configMap("web", "3") });
    expect(await shop.update(wanted)).toMatchObject({
      phase: "Errored",
      message: expect.stringContaining(`synced ${later}, wanted ${wanted}`),
    });
    expect((await shop.application()).status!.history!.slice(1)).toMatchObject([
      { revision: later },
      { revision: later },
    ]);
  });

  test.concurrent.each([
    ["by hand", {}],
    ["by itself", automated()],
  ])(
    "a README changes no Stage's health, and a manifest does, where Argo CD syncs %s",
    async (_how, spec) => {
      const shop = await shopWith({ "web.yaml": configMap("web") }, spec);
      await shop.update(await shop.repository.commit({ "web.yaml": configMap("web", "2") }));
      await expectReady(shop.ns, "test", "Verified");

      const readme = await shop.repository.commit({ "README.md": "Hello." });
      await argoCd.refresh(shop.name);
      await shop.expectHealthAt(readme, "Healthy");
      await argoCd.sync(shop.name);
      const another = await shop.repository.commit({ "README.md": "Hello again." });
      await argoCd.refresh(shop.name);
      await shop.expectHealthAt(another, "Healthy");

      const change = await shop.repository.commit({ "web.yaml": configMap("web", "3") });
      await argoCd.refresh(shop.name);
      await shop.expectHealthAt(change, "Unhealthy");
      if (!spec.syncPolicy) await argoCd.sync(shop.name);
      await argoCd.ns.expectToReach(Application, shop.name, { status: { sync: { status: "Synced" } } });
      const last = await shop.repository.commit({ "README.md": "Goodbye." });
      await argoCd.refresh(shop.name);
      await shop.expectHealthAt(last, "Unhealthy");
    },
  );

  test.concurrent("the Promotion and why name a PreSync Job that failed", async () => {
    const shop = await shopWith({ "web.yaml": configMap("web") });
    const commit = await shop.repository.commit({
      "web.yaml": configMap("web", "2"),
      "job.yaml": preSyncJob(1),
    });
    const named = new RegExp(`PreSync Job ${shop.name}/migrate failed \\(.*backoff limit`);
    expect(await shop.update(commit)).toMatchObject({
      phase: "Errored",
      message: expect.stringMatching(named),
    });
    await expectCause(shop.ns, "Stage/test", "Stage Promotion Application", named);
    expect((await shop.application()).status!.operationState!.syncResult!.resources).toMatchObject([
      { name: "migrate", status: "Synced", hookPhase: "Failed" },
    ]);
  });

  test.concurrent("why gets to the Rollout, though Argo CD stores no resource's health", async () => {
    const shop = await shopWith({ "web.yaml": pausingRollout("v1") });
    await shop.update(await shop.repository.commit({ "web.yaml": pausingRollout("v2") }));
    await expectCause(shop.ns, "Stage/test", "Stage Application Rollout", /^Rollout web is paused/);

    await succeeded(shop.ns.slipway("abort", "web"));
    const { status } = await argoCd.ns.expectToReach(Application, shop.name, {
      status: { health: { status: "Degraded" } },
    });
    expect(status!.resources!.map(({ kind, health }) => [kind, health])).toEqual([["Rollout", undefined]]);
    await expectCause(shop.ns, "Stage/test", "Stage Application Rollout", /^Rollout web is aborted/);
  });
}
