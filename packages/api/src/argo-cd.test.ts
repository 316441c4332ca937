import { expect, test } from "@jest/globals";
import { ApiError, collectionPath } from "@slipway/kube";
import { Application, Rollout, TRACKING_ANNOTATION } from "@slipway/resources";
import { checkAgainstGit } from "./argo-cd.ts";

const ref = { namespace: "shop", name: "web" };
const tracked = { annotations: { [TRACKING_ANNOTATION]: "team_web:argoproj.io/Rollout:shop/web" } };
const ignoring = (path: string) => ({
  ignoreDifferences: [{ group: "argoproj.io", kind: "Rollout", jqPathExpressions: [path] }],
});

function check({
  spec = { template: {} },
  marks = tracked,
  automated = { selfHeal: true },
  ignoreDifferences = [],
  resources = [{ group: "argoproj.io", kind: "Rollout", ...ref }],
  force = false,
  manager = "argocd-controller",
  annotations = {},
  status = {},
  namespaces = ["argocd"],
  list = async ({ namespace }) =>
    collectionPath(Application, namespace) &&
    namespaces.map((each) => ({
      metadata: { namespace: each, name: "web", annotations },
      spec: {
        source: { repoURL: "https://ada:secret@git.test/shop" },
        syncPolicy: { automated },
        ignoreDifferences,
      },
      status: { resources, ...status },
    })),
}) {
  const managedFields = [{ manager, fieldsV1: { "f:spec": { "f:restartAt": {} } } }];
  const object = { metadata: { ...ref, ...marks, managedFields } };
  const edit = { kind: Rollout, object, patch: { spec }, inGit: "revert it", force };
  return checkAgainstGit({ get: async () => object, list: (_kind, options) => list(options) }, edit);
}

test.each([
  ["the pod template", {}],
  ["a template with only its resources ignored", ignoring(".spec.template.spec.containers[].resources")],
  ["a field that git sets", { spec: { restartAt: "now" } }],
  ["an object that is tracked by label", { marks: { labels: { "app.kubernetes.io/instance": "web" } } }],
])("under self-heal, a change to %s is refused", async (_name, input) => {
  await expect(check(input)).rejects.toThrow("Instead, revert it (https://git.test/shop).");
});

test.each([
  ["by force", { force: true }],
  ["without self-heal", { automated: {} }],
  ["while automated sync is disabled", { automated: { selfHeal: true, enabled: false } }],
  ["to an ignored field", ignoring(".spec.template.spec.containers[].image")],
  ["inside an ignored list", ignoring(".spec.template.spec.containers[]?")],
  ["inside an ignored template", ignoring(".spec.template")],
  ["while Argo CD cannot read git", { status: { sync: { status: "Unknown" } } }],
  ["after a failed sync", { status: { operationState: { phase: "Failed" } } }],
  ["while the Application is skipped", { annotations: { "argocd.argoproj.io/skip-reconcile": "true" } }],
  ["that a second Application claims too", { namespaces: ["argocd", "tenant"] }],
  ["under a malformed mark", { marks: { annotations: { [TRACKING_ANNOTATION]: "../x_web:" } } }],
  ["while Applications cannot be read", { list: () => Promise.reject(new ApiError(403, {})) }],
])("a change %s is made, with a caveat", async (_name, input) => {
  expect(await check(input)).toContain("may put this back; to keep it, revert it");
});

test("an Application that does not deploy the object is not described", async () => {
  expect(await check({ resources: [] })).toMatch(/revert it$/);
});

test.each([
  ["a field that git does not set", { spec: { paused: true } }],
  ["a field that an action in Argo CD's UI set", { spec: { restartAt: "now" }, manager: "argocd-server" }],
  ["an object without Argo CD's marks", { marks: {} }],
  [
    "an object that Helm has labelled",
    { marks: { labels: { "app.kubernetes.io/instance": "web" } }, resources: [] },
  ],
])("a change to %s has no caveat", async (_name, input) => {
  expect(await check(input)).toBeUndefined();
});
