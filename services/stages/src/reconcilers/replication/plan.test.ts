import { expect, test } from "@jest/globals";
import { ConfigMap, KARGO, Secret } from "@slipway/resources";
import { planCopies } from "./plan.ts";

const GENERIC = { [KARGO.credentialType]: "generic" };
const EVERYWHERE = { [KARGO.replicateTo]: "*" };
const DELETING = { deletionTimestamp: "2026-01-01T00:00:00Z" };

const source = (metadata = {}, fields = {}) => ({
  metadata: {
    namespace: "shared",
    name: "key",
    uid: "1",
    labels: GENERIC,
    annotations: EVERYWHERE,
    ...metadata,
  },
  type: "Opaque",
  data: { a: "MQ==", b: "Mg==" },
  ...fields,
});
const planned = (shared, labelled = [], more = {}) =>
  planCopies({ kind: Secret, shared, labelled, projects: ["shop"], ...more }, 0);
const [{ write: made }] = planned([source()]).writes;
const copy = (metadata = {}, fields = {}) => ({
  ...made.draft,
  metadata: { ...made.draft.metadata, uid: "2", ...metadata },
  ...fields,
});
const summary = ({ writes }) =>
  writes.map(({ write }) => `${write.verb} ${(write.draft ?? write.object).metadata.namespace}`);

test("a copy has the source's content, labels and annotations, and says where it is from", () => {
  const annotations = { ...EVERYWHERE, note: "n", "kubectl.kubernetes.io/last-applied-configuration": "{}" };
  const shared = [
    source({ labels: { a: "b" }, annotations }, { type: undefined, binaryData: { c: "Mw==" } }),
  ];
  expect(planned(shared, [], { kind: ConfigMap }).writes[0].write.draft).toEqual({
    metadata: {
      namespace: "shop",
      name: "key",
      labels: {
        a: "b",
        [KARGO.replicatedFrom]: "key",
        [KARGO.replicatedSha]: expect.stringMatching(/^\w{16}$/),
      },
      annotations: { note: "n", [KARGO.replicatedAt]: "1970-01-01T00:00:00Z" },
    },
    data: { a: "MQ==", b: "Mg==" },
    binaryData: { c: "Mw==" },
  });
});

test.each([
  ["nothing for a current copy", [source()], [copy()], []],
  ["nothing for what others add to a copy", [source()], [copy({ annotations: { more: "x" } })], []],
  ["nothing without the annotation", [source({ annotations: {} })], [], []],
  ["a patch for a new label", [source({ labels: { ...GENERIC, a: "b" } })], [copy()], ["patch shop"]],
  ["a patch for an edited copy", [source()], [copy({}, { data: {} })], ["patch shop"]],
  ["a removal for a new type", [source({}, { type: "other" })], [copy()], ["delete shop"]],
  [
    "a removal for an old immutable copy",
    [source()],
    [copy({}, { data: {}, immutable: true })],
    ["delete shop"],
  ],
  [
    "a removal when the source is gone",
    [],
    [copy(), copy({ namespace: "left" })],
    ["delete shop", "delete left"],
  ],
  ["a removal when the annotation is", [source({ annotations: {} })], [copy()], ["delete shop"]],
  ["a removal when the Secret's label is", [source({ labels: {} })], [copy()], ["delete shop"]],
  ["nothing for a tenant's renamed copy", [], [copy({ name: "mine" })], []],
  ["nothing for a labelled object in the shared namespace", [copy()], [copy()], []],
  [
    "the release of a deleted source from Kargo's finalizer",
    [source({ ...DELETING, finalizers: [KARGO.finalizer] })],
    [copy()],
    ["delete shop", "patch shared"],
  ],
])("plans %s", (_name, shared, labelled, expected) => {
  expect(summary(planned(shared, labelled))).toEqual(expected);
});

test("a key that the source has lost is taken out of the copy", () => {
  const [{ write }] = planned([source({}, { data: { a: "Mw==" } })], [copy()]).writes;
  expect(write.patch.data).toEqual({ a: "Mw==", b: null });
});

test.each([
  [source({ annotations: { [KARGO.replicateTo]: "shop" } }), 'replicate-to can only be "*"'],
  [source({ labels: {} }), "lacks the label kargo.akuity.io/cred-type"],
  [source({ annotations: { ...EVERYWHERE, [KARGO.githubTokenScopes]: "{}" } }), "github-token-scopes"],
  [source({}, { type: "kubernetes.io/service-account-token" }), "a ServiceAccount's token"],
  [source({ name: "n".repeat(64) }), "too long"],
])("invalid source %# names its cause", (refused, message) => {
  expect(planned([refused])).toEqual({
    writes: [],
    errors: [{ source: refused.metadata.name, message: expect.stringContaining(message) }],
  });
});
