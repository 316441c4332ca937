// Rollouts that another tool writes too. `test/peers` has the same cases with the real programs.
import { expect, test } from "@jest/globals";
import { objectPath } from "@slipway/kube";
import {
  Application,
  Ingress,
  type Kind,
  POD_HASH_LABEL,
  Rollout,
  Service,
  TRACKING_ANNOTATION,
  TrafficTarget,
  APP_LABEL,
  RELEASE_LABEL,
} from "@slipway/resources";
import {
  ALB_ACTION,
  albCanary,
  albIngress,
  expectAlbWeight,
  rolloutInGit,
  UNCANONICAL,
} from "../support/gitops.ts";
import {
  App,
  describeWithCorpus,
  describeWithSandbox,
  eventually,
  rolloutManifest,
  shared,
} from "../support/index.ts";
import { expectCause } from "../support/why.ts";

function applyAs(fieldManager: string, { ns }: App, kind: Kind, body) {
  return shared.client.call({
    method: "PATCH",
    path: objectPath(kind, { namespace: ns.name, name: body.metadata.name }),
    query: { fieldManager, force: true },
    contentType: "application/apply-patch+yaml",
    body,
  });
}

/** The Application has the name of the namespace, and is in it. */
function sync(app: App, rollout, manager = "argocd-controller") {
  const annotations = { [TRACKING_ANNOTATION]: `${app.ns.name}:argoproj.io/Rollout:${app.ns.name}/web` };
  return applyAs(manager, app, Rollout, { ...rollout, metadata: { name: "web", annotations } });
}

function createApplication({ ns }: App, syncPolicy: object) {
  const resources = [
    { group: "argoproj.io", kind: "Rollout", namespace: ns.name, name: "web" },
    { kind: "Service", namespace: ns.name, name: "stable" },
    { group: TrafficTarget.group, kind: TrafficTarget.kind, namespace: ns.name, name: "blue" },
  ];
  const source = { repoURL: "https://ada:secret@git.test/shop", path: "web" };
  return ns.create(Application, {
    metadata: { name: ns.name },
    spec: { project: "default", source, destination: { namespace: ns.name }, syncPolicy },
    status: { resources },
  });
}

const specWrites = ({ ns }: App) =>
  ns.writes().filter(({ objectRef }) => objectRef.resource === "rollouts" && !objectRef.subresource);

const expectContainer = ({ ns }: App, canonical) =>
  eventually(async () =>
    expect((await ns.get(Rollout, "web")).spec.template.spec.containers).toEqual([
      { name: "web", image: expect.any(String), ...canonical },
    ]),
  );

describeWithSandbox("a Rollout from git", () => {
  test.concurrent("is respelt for Argo CD in one write, and again after any sync", async () => {
    const [container, canonical] = UNCANONICAL["a number for a quantity"];
    const app = new App(await shared.namespace());
    await sync(app, rolloutInGit("v1", { container }));
    const { currentPodHash } = await app.expectStatus({ phase: "Healthy" });
    await expectContainer(app, canonical);
    // The other write is that of the revision's annotation.
    await eventually(() => expect(specWrites(app)).toHaveLength(2));

    await sync(app, rolloutInGit("v1", { container }));
    await expectContainer(app, canonical);
    await app.expectStatus({ phase: "Healthy", currentPodHash });
    await app.expectSizes({ v1: 1 });
  });

  test.concurrent("gets the nulls that Go writes", async () => {
    const [container, canonical] = UNCANONICAL["a gRPC probe with no service"];
    const app = new App(await shared.namespace());
    await sync(app, rolloutInGit("v1", { container }));
    await expectContainer(app, canonical);
  });

  test.concurrent("is left as Flux applies it", async () => {
    const app = new App(await shared.namespace());
    await sync(app, rolloutInGit("v1"), "kustomize-controller");
    await app.expectStatus({ phase: "Healthy", observedGeneration: "1" });
    await expectContainer(app, {});
  });
});

describeWithCorpus("an object of an Application", () => {
  test.concurrent("has its weights set under self-heal only by force", async () => {
    const app = new App(await shared.namespace());
    await createApplication(app, { automated: { selfHeal: true } });
    const labels = {
      [APP_LABEL]: "web",
      [RELEASE_LABEL]: "blue",
      "argocd.argoproj.io/instance": app.ns.name,
    };
    const spec = { clusters: [{ name: "local", weight: 1 }] };
    await app.ns.create(TrafficTarget, { metadata: { name: "blue", labels }, spec });

    const set = (...flags: string[]) => app.ns.slipway("traffic", "set", "web", "blue=2", ...flags);
    expect(await set()).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("change the weights in git"),
    });
    expect(await app.ns.get(TrafficTarget, "blue")).toMatchObject({ spec });
    expect(await set("--force")).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("may put this back"),
    });
  });

  test.concurrent(
    "is undone under self-heal only by force, and `why` gives the Services' setting",
    async () => {
      const canary = { stableService: "stable" };
      const app = await App.prepare(shared, { canary });
      await createApplication(app, { automated: { selfHeal: true }, syncOptions: ["ServerSideApply=true"] });
      for (const version of ["v1", "v2"]) {
        await sync(app, rolloutInGit(version, { canary }));
        await app.expectStatus({ phase: "Healthy" });
      }
      await expectCause(
        app.ns,
        "Rollout/web",
        "Rollout",
        /add .*rollouts-pod-template-hash.*RespectIgnoreDifferences=true/,
      );

      expect(await app.ns.slipway("undo", "web")).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(/self-heal.*revert the commit.*\(https:\/\/git.test\/shop, web\)/),
      });
      await expectContainer(app, { image: "web:v2", resources: {} });
      expect((await app.ns.slipway("undo", "web", "--force")).stdout).toMatch(
        /revision 1.*may put this back/,
      );
    },
  );
});

describeWithSandbox("a route that is overwritten again and again", () => {
  const overwriters = {
    Ingress: (app: App) =>
      applyAs("rival", app, Ingress, {
        apiVersion: "networking.k8s.io/v1",
        kind: "Ingress",
        metadata: { name: "site", annotations: { [ALB_ACTION]: "{}" } },
      }),
    Service: (app: App) =>
      applyAs("rival", app, Service, {
        apiVersion: "v1",
        kind: "Service",
        metadata: { name: "stable" },
        spec: { selector: { app: "web" } },
      }),
  };

  test.concurrent.each(["Ingress", "Service"])(
    "names who writes the %s, and is still aborted",
    async (kind) => {
      const strategy = albCanary({ setWeight: 30 }, { pause: {} });
      const app = await App.prepare(shared, strategy);
      await app.ns.create(Ingress, albIngress());
      await app.ns.create(Rollout, rolloutManifest(strategy, { replicas: 1 }));
      await app.expectStatus({ phase: "Healthy" });
      await app.release("v2");
      await app.expectStatus({ phase: "Paused" });

      const message = new RegExp(`rival keeps overwriting ${kind}`);
      await eventually(async () => {
        await overwriters[kind](app);
        expect((await app.status()).message).toMatch(message);
      });
      await expectCause(app.ns, "Rollout/web", "Rollout", message);
      await expectAlbWeight(app.ns, 30);
      await app.ns.expectToReach(Service, "stable", {
        spec: { selector: { [POD_HASH_LABEL]: await app.hash("v1") } },
      });

      await app.editStatus({ abort: true });
      await expectAlbWeight(app.ns, 0);
    },
  );
});
