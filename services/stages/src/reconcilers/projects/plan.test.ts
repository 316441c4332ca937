import { expect, test } from "@jest/globals";
import { KARGO, type KubeObject, type Project } from "@slipway/resources";
import { nextWrite, obstacleIn, statusOf } from "./plan.ts";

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

test("a namespace that is being deleted is an obstacle", () => {
  expect(obstacleIn(namespace(deleting))?.reason).toBe("NamespaceTerminating");
});

test("a settled status stays the same as time passes", () => {
  const observed = { project: project(), obstacle: undefined, warehouses: [], stages: [] };
  const status = statusOf(observed, 0);
  expect(statusOf({ ...observed, project: { ...project(), status } }, 60_000)).toEqual(status);
});
