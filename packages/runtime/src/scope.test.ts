import { expect, test } from "@jest/globals";
import type { KubeClient } from "@slipway/kube";
import {
  ARGO_ROLLOUTS,
  Deployment,
  type Indicator,
  INSTANCE_ID_LABEL,
  type Kind,
  type KubeObject,
  ValidatingWebhookConfiguration,
} from "@slipway/resources";
import { pino } from "pino";
import { Scope, type ScopeOptions } from "./scope.ts";

const metadata = { namespace: "argo", name: "argo-rollouts" };
/** Stands in for an API server with one such Deployment, whose account has rights in this namespace. "" is all. */
const withRightsIn = (granted?: string) => ({
  list: async (kind) =>
    kind === Deployment ? [{ kind: "Deployment", metadata, spec: { template: {} } }] : [],
  call: async ({ body }) => ({
    status: { allowed: granted === "" || granted === body.spec.resourceAttributes.namespace },
  }),
});
const clients = {
  absent: { list: async () => [] },
  installed: withRightsIn(""),
  imitated: withRightsIn(),
  namespaced: withRightsIn("argo"),
  unknown: { list: () => Promise.reject(new Error("unreachable")) },
};

async function checked(unlabelled: ScopeOptions["unlabelled"], argo: keyof typeof clients) {
  const client = clients[argo] as unknown as KubeClient;
  const scope = new Scope({
    client,
    replaces: ARGO_ROLLOUTS,
    log: pino({ level: "silent" }),
    instanceId: "slipway",
    unlabelled,
  });
  expect(scope.skippedNamespaces).toEqual([]);
  await scope.check(new AbortController().signal);
  return scope;
}

test.each([
  ["auto", "absent", []],
  ["auto", "imitated", []],
  ["auto", "installed", [""]],
  ["auto", "unknown", [""]],
  ["auto", "namespaced", ["argo"]],
  ["never", "installed", []],
])(
  "--unlabelled %s, Argo Rollouts %s: it reports standing back in %j",
  async (unlabelled, argo, expected) => {
    expect((await checked(unlabelled, argo)).skippedNamespaces).toEqual(expected);
  },
);

test("a tool with rights in one namespace gets that namespace's unlabelled objects, and no other's", async () => {
  const scope = await checked("auto", "namespaced");
  expect(["argo", "shop"].map((namespace) => scope.handles({ metadata: { namespace } }))).toEqual([
    false,
    true,
  ]);
});

test.each<[ScopeOptions["unlabelled"], keyof typeof clients, string, boolean]>([
  ["auto", "absent", "", true],
  ["auto", "installed", "", false],
  ["auto", "imitated", "", true],
  ["auto", "unknown", "", false],
  ["auto", "installed", "slipway", true],
  ["always", "installed", "", true],
  ["always", "absent", "other", false],
  ["never", "absent", "", false],
])(
  "--unlabelled %s, Argo Rollouts %s: instance id %j is handled: %s",
  async (unlabelled, argo, id, handled) => {
    const scope = await checked(unlabelled, argo);
    const labels = id === "" ? {} : { [INSTANCE_ID_LABEL]: id };
    expect(scope.handles({ metadata: { labels } } as KubeObject)).toBe(handled);
  },
);

test("a service goes by the label and the signs of the tool that it replaces", async () => {
  const indicator = { kind: ValidatingWebhookConfiguration, fieldSelector: "metadata.name=ferry" };
  const replaces = {
    name: "Ferry",
    label: "ferry.example/shard",
    labelNoun: "shard",
    indicators: [indicator],
  };
  const list = async (kind: Kind, { fieldSelector }: Indicator) =>
    kind === indicator.kind && fieldSelector === indicator.fieldSelector
      ? [{ kind: kind.kind, metadata: { name: "ferry" } }]
      : [];
  const client = { list } as unknown as KubeClient;
  const scope = new Scope({
    client,
    log: pino({ level: "silent" }),
    replaces,
    instanceId: "slipway",
    unlabelled: "auto",
  });
  await scope.check(new AbortController().signal);

  const decisionFor = (labels: object) => scope.decisionFor({ metadata: { labels } } as KubeObject);
  expect(decisionFor({ [replaces.label]: "slipway" })).toEqual({
    handled: true,
    reason: 'its shard is "slipway"',
  });
  expect(decisionFor({ [INSTANCE_ID_LABEL]: "slipway" })).toEqual({
    handled: false,
    reason: "it has no shard, and Ferry is installed (ValidatingWebhookConfiguration ferry)",
  });
});
