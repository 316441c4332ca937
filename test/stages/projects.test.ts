import { randomBytes } from "node:crypto";
import { expect, test } from "@jest/globals";
import type { Bus } from "@slipway/bus";
import { ClusterView } from "@slipway/cluster";
import {
  ClusterConfig,
  Freight,
  KARGO,
  keyOf,
  Namespace as NamespaceKind,
  Project,
  ProjectConfig,
  Promotion,
  Role,
  Stage,
} from "@slipway/resources";
import { pino } from "pino";
import { cleanUpReconciler } from "../../services/stages/src/reconcilers/clean-up/index.ts";
import {
  createProject,
  describeWithSandbox,
  eventually,
  freightDraft,
  Namespace,
  shared,
  slipway,
} from "../support/index.ts";
import { userWithRole } from "../support/user.ts";

const ready = (status: string, more = {}) => ({
  status: { conditions: [{ type: "Ready", status, ...more }] },
});
const saying = (text: string) => ({ message: expect.stringContaining(text) });
const version = (tag: string) => freightDraft("shop", { images: [{ repoURL: "127.0.0.1:1/shop", tag }] });

/** In a shard that nobody serves, so that their status is the test's to write. */
const idle = (name: string) => ({ name, labels: { [KARGO.shard]: "nobody" } });
const idleStage = (name: string) => ({
  metadata: idle(name),
  spec: { requestedFreight: [{ origin: { kind: "Warehouse", name: "shop" }, sources: { direct: true } }] },
});
const idlePromotion = (name: string) => ({ metadata: idle(name), spec: { stage: "test", freight: "abc" } });

const untilGone = (here: Namespace, kind, name: string) =>
  eventually(async () => expect(await here.get(kind, name)).toBeUndefined());

const manifests = (name: string) => `
# The Project comes first, and nothing makes its namespace.
apiVersion: kargo.akuity.io/v1alpha1
kind: Project
metadata:
  name: ${name}
---
apiVersion: kargo.akuity.io/v1alpha1
kind: ProjectConfig
metadata:
  name: ${name}
  namespace: ${name}
`;
const apply = (input: string, ...args: string[]) =>
  slipway(["apply", "-f", "-", ...args], { env: shared.env, input });

describeWithSandbox("Projects", () => {
  test.concurrent("deleting a Project deletes its namespace, with Promotions and held Freight", async () => {
    const here = await createProject(shared);
    await here.create(Stage, idleStage("test"));
    await here.create(Promotion, idlePromotion("p"));
    const { name } = (await here.create(Freight, version("1"))).metadata;
    await here.patch(Freight, name, { status: { currentlyIn: { test: {} } } }, "status");
    await here.expectToReach(Freight, name, { metadata: { finalizers: [KARGO.finalizer] } });

    await here.delete(Project, here.name);
    await untilGone(here, Project, here.name);
    await untilGone(here, NamespaceKind, here.name);
  });

  test.concurrent("a namespace is adopted only once labelled, and kept if it asks to be", async () => {
    const here = await shared.namespace();
    await here.create(Role, { metadata: { name: "kargo-viewer" } });
    await here.create(Project, { metadata: { name: here.name } });
    await here.expectToReach(Project, here.name, ready("False", saying(`label it ${KARGO.project}=true`)));
    expect(await here.list(Role)).toHaveLength(1);

    const metadata = { labels: { [KARGO.project]: "true" }, annotations: { [KARGO.keepNamespace]: "true" } };
    await here.patch(NamespaceKind, here.name, { metadata });
    await here.expectToReach(Project, here.name, ready("True"));
    expect(await here.list(Role)).toHaveLength(3);
    expect((await here.get(Role, "kargo-viewer"))?.rules ?? []).toEqual([]);

    await here.delete(Project, here.name);
    await untilGone(here, Project, here.name);
    expect(await here.get(NamespaceKind, here.name)).toMatchObject({ status: { phase: "Active" } });
  });

  test.concurrent("a name that no namespace can have is reported", async () => {
    const here = new Namespace(shared, "not.a.label");
    await here.create(Project, { metadata: { name: here.name } });
    await here.expectToReach(Project, here.name, ready("False", { reason: "NamespaceRefused" }));
    await here.delete(Project, here.name);
    await untilGone(here, Project, here.name);
  });

  test.concurrent("counts follow the Stages, and each Role is written once", async () => {
    const here = await createProject(shared);
    await Promise.all(["test", "prod"].map((name) => here.create(Stage, idleStage(name))));
    const healthy = { type: "Healthy", status: "True", reason: "Healthy", message: "" };
    const conditions = [{ ...healthy, lastTransitionTime: "2025-01-01T00:00:00Z" }];
    await here.patch(Stage, "test", { status: { conditions } }, "status");
    await here.expectToReach(Project, here.name, {
      status: { stats: { stages: { count: 2, health: { healthy: 1 } }, warehouses: { count: 0 } } },
    });
    const written = here
      .writes()
      .filter((each) => each.objectRef.resource === "roles" && each.responseStatus.code < 300);
    expect(written).toHaveLength(3);
  });

  test.concurrent.each<[string, string[], string[]]>([
    ["kargo-viewer", ["list freights"], ["promote stages", "create promotions", "get secrets"]],
    [
      "kargo-promoter",
      ["promote stages", "create promotions", "patch freights --subresource=status"],
      ["patch stages", "get secrets"],
    ],
    [
      "kargo-admin",
      ["promote stages", "patch stages", "create secrets"],
      ["patch promotions --subresource=status"],
    ],
  ])("%s allows what its name says", async (role, allowed, refused) => {
    const user = await userWithRole(await createProject(shared), role);
    const canI = (right: string) => user(["auth", "can-i", ...right.split(" ")]);
    for (const right of allowed) expect(await canI(right)).toBe("yes\n");
    for (const right of refused) await expect(canI(right)).rejects.toThrow(/no\n$/);
  });

  test.concurrent("a config says what is wrong with it until that is mended", async () => {
    const here = await shared.namespace();
    const selecting = (name: string) => ({ spec: { promotionPolicies: [{ stageSelector: { name } }] } });
    await here.create(ProjectConfig, { metadata: { name: here.name }, ...selecting("regex:(") });
    await here.expectToReach(ProjectConfig, here.name, ready("False", saying("is not a Project's")));
    await here.patch(NamespaceKind, here.name, { metadata: { labels: { [KARGO.project]: "true" } } });
    await here.expectToReach(
      ProjectConfig,
      here.name,
      ready("False", saying("not a valid regular expression")),
    );
    await here.patch(ProjectConfig, here.name, selecting("glob:*"));
    await here.expectToReach(ProjectConfig, here.name, ready("True"));

    await here.create(ClusterConfig, { metadata: { name: here.name } });
    await here.expectToReach(ClusterConfig, here.name, ready("False", saying('named "cluster"')));
    await here.delete(ClusterConfig, here.name);
  });

  test.concurrent(
    "hand-written Freight is completed, warned about once, and kept while a Stage has it",
    async () => {
      const here = await createProject(shared);
      await here.create(Stage, idleStage("test"));
      const { name, creationTimestamp } = (await here.create(Freight, version("1"))).metadata;
      const { alias, metadata } = await here.expectToReach(Freight, name, {
        discoveredAt: creationTimestamp,
      });
      expect(alias).toMatch(/^[a-z]+-[a-z]+$/);
      expect(metadata.labels).toEqual({ [KARGO.alias]: alias });

      await here.patch(Freight, name, { status: { currentlyIn: { test: {} } } }, "status");
      await here.expectToReach(Freight, name, { metadata: { finalizers: [KARGO.finalizer] } });
      await here.patch(Freight, name, { alias: "not a label" });
      await eventually(async () => {
        const reasons = (await here.events(name)).map(({ reason }) => reason);
        expect(reasons.toSorted()).toEqual(["InvalidAlias", "WarehouseNotFound"]);
      });

      await expect(here.kubectl(["delete", "freight", name])).rejects.toThrow("this Freight is in a Stage");
      await here.patch(Freight, name, { alias: "renamed" });
      await here.expectToReach(Freight, name, { metadata: { labels: { [KARGO.alias]: "renamed" } } });
      await here.patch(Freight, name, { status: { currentlyIn: null } }, "status");
      await here.delete(Freight, name);
      await untilGone(here, Freight, name);
    },
  );

  // The API server stamps creation times, so this calls the service's clean-up with a later clock.
  test.concurrent("clean-up deletes what has expired, and nothing sooner", async () => {
    const here = await createProject(shared);
    for (const n of [1, 2, 3]) {
      await here.create(Promotion, idlePromotion(`p-${n}`));
      await here.patch(Promotion, `p-${n}`, { status: { phase: n < 3 ? "Succeeded" : "Running" } }, "status");
      const metadata = { name: `f-${n}`, labels: { [KARGO.alias]: `f-${n}` } };
      await here.create(Freight, {
        ...version(`${n}`),
        metadata,
        alias: `f-${n}`,
        discoveredAt: `202${n}-01-01T00:00:00Z`,
      });
    }
    const log = pino({ level: "silent" });
    const cluster = new ClusterView({ client: shared.client, bus: {} as Bus, log, kinds: [] });
    const leftAfter = async (hours: number) => {
      const scope = { handlesUnlabelledIn: () => true };
      const cleanUp = cleanUpReconciler({ cluster, scope, settings: { keepCount: 1, keepHours: 336 } });
      const pass = {
        key: keyOf({ name: here.name }),
        reader: cluster,
        log,
        signal: new AbortController().signal,
      };
      const observed = await cleanUp.observe(pass);
      for (const effect of cleanUp.plan(observed, Date.now() + hours * 3_600_000).effects)
        await cleanUp.apply(effect, observed, pass);
      return [...(await here.list(Promotion)), ...(await here.list(Freight))].map(
        ({ metadata }) => metadata.name,
      );
    };
    expect(await leftAfter(335)).toHaveLength(6);
    expect(await leftAfter(337)).toEqual(["p-2", "p-3", "f-3"]);
  });

  test.concurrent(
    "slipway apply applies a Project with its contents, however the file was saved",
    async () => {
      const here = new Namespace(shared, `applied-${randomBytes(4).toString("hex")}`);
      expect(await apply(manifests(here.name))).toMatchObject({ code: 0, stderr: "" });
      await here.expectToReach(ProjectConfig, here.name, ready("True"));

      const again = await apply(`\uFEFF${manifests(here.name).replaceAll("\n", "\r\n")}`);
      expect(again.stdout.match(/unchanged/g)).toHaveLength(2);
    },
  );

  test.concurrent("slipway apply stops at a Project that is not ready, and at a broken file", async () => {
    const here = await shared.namespace();
    const broken = await apply(`${manifests(here.name)}---\nkind: [`);
    expect(broken).toMatchObject({ code: 1, stderr: expect.stringContaining("nothing was applied") });
    expect(await here.get(Project, here.name)).toBeUndefined();

    await here.create(Project, { metadata: { name: here.name } });
    await here.expectToReach(Project, here.name, ready("False"));
    const refused = await apply(manifests(here.name), "--timeout=1s");
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("exists already") });
    expect(await here.list(ProjectConfig)).toEqual([]);
  });
});
