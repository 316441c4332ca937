import { expect, test } from "@jest/globals";
import { KARGO, type KubeObject, Namespace, type Project } from "@slipway/resources";
import { drive } from "@slipway/runtime";
import { projectReconciler } from "./index.ts";
import { nextWrite, plan } from "./plan.ts";

const finalizers = [KARGO.finalizer];
const deleting = { deletionTimestamp: "2025-01-01T00:00:00Z" };
const keep = { annotations: { [KARGO.keepNamespace]: "true" } };
const fromKargo = { finalizers: [...finalizers, "other"], ownerReferences: [{ uid: "project" }] };

const project = (more = {}) =>
  ({ metadata: { name: "shop", uid: "project", finalizers, ...more } }) as unknown as Project;
const namespace = (more = {}) =>
  ({ metadata: { name: "shop", labels: { [KARGO.project]: "true" }, ...more } }) as unknown as KubeObject;
const patched = (kind: string, metadata: object) => ({ verb: "patch", kind: { kind }, patch: { metadata } });
const letGo = patched("Project", { finalizers: [] });
const released = patched("Namespace", { finalizers: ["other"], ownerReferences: [] });

test.each<[string, Project, KubeObject | undefined, Record<string, unknown>]>([
  [
    "holds the Project before making anything",
    project({ finalizers: [] }),
    undefined,
    patched("Project", { finalizers }),
  ],
  ["makes the namespace", project(), undefined, { verb: "create", draft: namespace() }],
  [
    "deletes the namespace with the Project",
    project(deleting),
    namespace(),
    { verb: "delete", object: namespace() },
  ],
  ["does not wait for the namespace to empty", project(deleting), namespace(deleting), letGo],
  ["never deletes a namespace that it did not adopt", project(deleting), namespace({ labels: {} }), letGo],
  ["keeps the namespace if the Project asks", project({ ...deleting, ...keep }), namespace(), letGo],
  ["keeps the namespace if that asks", project(deleting), namespace(keep), letGo],
  [
    "disowns a kept namespace that Kargo made",
    project({ ...deleting, ...keep }),
    namespace(fromKargo),
    released,
  ],
  [
    "lets a namespace that Kargo made be deleted",
    project(),
    namespace({ ...fromKargo, ...deleting }),
    released,
  ],
])("%s", (_name, observed, itsNamespace, expected) => {
  expect(nextWrite(observed, itsNamespace)).toMatchObject(expected);
});

test.each<[string, Project, KubeObject]>([
  ["is settled", project(), namespace(fromKargo)],
  ["cannot adopt its namespace", project(), namespace({ labels: {} })],
  ["waits only for another's finalizer", project({ ...deleting, finalizers: ["other"] }), namespace()],
])("writes nothing for a Project that %s", (_name, observed, itsNamespace) => {
  expect(nextWrite(observed, itsNamespace)).toBeUndefined();
});

const planned = (more, now = 0) =>
  plan(
    { project: project(), namespace: namespace(), warehouses: [], stages: [], policyErrors: [], ...more },
    now,
  );

test.each([
  ["its namespace is being deleted", { namespace: namespace(deleting) }, "NamespaceTerminating"],
  [
    "its namespace was rejected",
    { namespace: undefined, rejection: { reason: "NamespaceRefused", message: "quota" } },
    "NamespaceRefused",
  ],
])("a Project is not ready, and gets no Roles, if %s", (_name, observed, reason) => {
  expect(planned(observed)).toMatchObject({
    effects: [{ patch: { conditions: [{ reason }] } }],
    wakeAt: 5000,
  });
});

test("a deletion is confirmed live", () => {
  expect(planned({ project: project(deleting) }).irreversible).toBe(true);
});

test("a settled status stays the same as time passes", () => {
  const [, { patch: status }] = planned({}).effects;
  expect(planned({ project: { ...project(), status } }, 60_000).effects).toEqual([
    { kind: "ensureRoles", writes: false },
  ]);
});

test.each([
  ["are left alone until they are due", "7", 599_999, false, 600_000],
  ["are checked after ten minutes", "7", 600_000, true, 1_200_000],
  ["are checked at once in a namespace that has changed", "8", 1, true, 600_001],
])("Roles %s", (_name, resourceVersion, now, isChecked, wakeAt) => {
  const rolesCheck = { at: 0, namespaceVersion: "7" };
  const result = planned({ namespace: namespace({ resourceVersion }), rolesCheck }, now);
  expect([result.effects[0].kind === "ensureRoles", result.wakeAt]).toEqual([isChecked, wakeAt]);
});

test("a namespace is kept if the API server's Project is not being deleted, whatever the cache says", async () => {
  // After an etcd restore, the cache prefers its own copy, which has the higher resourceVersion.
  const reader = (found: Project) => async (kind) => (kind === Namespace ? namespace() : found);
  const cluster = {
    isFresh: () => true,
    get: reader(project(deleting)),
    refresh: reader(project()),
    list: async () => [],
  };
  const applied: string[] = [];
  const reconciler = {
    ...projectReconciler({ cluster, scope: { handlesUnlabelled: true } }),
    apply: async ({ kind }) => void applied.push(kind),
  };
  await drive(reconciler, { key: "/shop", justGained: false }, { cluster });
  expect(applied).toEqual(["ensureRoles", "patchStatus"]);
});
