import { expect, test } from "@jest/globals";
import { ApiError } from "@slipway/kube";
import { Rollout, TRACKING_ANNOTATION } from "@slipway/resources";
import { checkAgainstGit } from "./argo-cd.ts";

const ref = { namespace: "shop", name: "web" };
const tracked = { annotations: { [TRACKING_ANNOTATION]: "team_web:argoproj.io/Rollout:shop/web" } };
const managedFields = [{ manager: "argocd-controller", fieldsV1: { "f:spec": { "f:restartAt": {} } } }];
const images = {
  group: "argoproj.io",
  kind: "Rollout",
  jqPathExpressions: [".spec.template.spec.containers[].image"],
};

function check({
  spec = { template: {} },
  marks = tracked,
  automated = { selfHeal: true },
  ignoreDifferences = [],
  resources = [{ group: "argoproj.io", kind: "Rollout", ...ref }],
  force = false,
  list = async () => [
    {
      metadata: { name: "web" },
      spec: {
        source: { repoURL: "https://ada:secret@git.test/shop" },
        syncPolicy: { automated },
        ignoreDifferences,
      },
      status: { resources },
    },
  ],
}) {
  const object = { metadata: { ...ref, ...marks, managedFields } };
  const edit = { kind: Rollout, object, patch: { spec }, inGit: "revert it", force };
  return checkAgainstGit({ get: async () => object, list }, edit);
}

test.each([
  ["the pod template", {}],
  ["a field that git sets", { spec: { restartAt: "now" } }],
  ["an object that is tracked by label", { marks: { labels: { "app.kubernetes.io/instance": "web" } } }],
])("under self-heal, a change to %s is refused", async (_name, input) => {
  await expect(check(input)).rejects.toThrow("Instead, revert it (https://git.test/shop).");
});

test.each([
  ["by force", { force: true }],
  ["without self-heal", { automated: {} }],
  ["while automated sync is disabled", { automated: { selfHeal: true, enabled: false } }],
  ["to an ignored field", { ignoreDifferences: [images] }],
  ["while Applications cannot be read", { list: () => Promise.reject(new ApiError(403, {})) }],
])("a change %s is made, with a caveat", async (_name, input) => {
  expect(await check(input)).toContain("may put this back; to keep it, revert it");
});

test("an Application that does not deploy the object is not described", async () => {
  expect(await check({ resources: [] })).toMatch(/revert it$/);
});

test.each([
  ["a field that git does not set", { spec: { paused: true } }],
  ["an object without Argo CD's marks", { marks: {} }],
  [
    "an object that Helm has labelled",
    { marks: { labels: { "app.kubernetes.io/instance": "web" } }, resources: [] },
  ],
])("a change to %s has no caveat", async (_name, input) => {
  expect(await check(input)).toBeUndefined();
});
