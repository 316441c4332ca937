// The objects that every case can see.
import { ConfigMap, Freight, KARGO, Secret, Stage, Warehouse } from "@slipway/resources";
import { freightId } from "../../model/freight-identity.ts";

export const PROJECT = "shop";
export const SHARED = "kargo-shared-resources";
/** As Kargo's webhook stamps the sandbox's administrator. */
export const ACTOR = "kubernetes:admin";

const origin = { kind: "Warehouse", name: "app" };
const contents = {
  commits: [
    {
      repoURL: "https://git.test/shop/app.git",
      id: "c0ffee1",
      branch: "main",
      message: 'Say "hi" to <you> & C:\\temp\n\nSecond paragraph',
      author: "Ada <ada@example.com>",
    },
  ],
  images: [
    { repoURL: "registry.test/web", tag: "v1.4.0", digest: "sha256:4a5b", annotations: { team: "a" } },
    { repoURL: "registry.test/api", tag: "1.10" },
  ],
  charts: [
    { repoURL: "https://charts.test", name: "db", version: "3.0.0" },
    { repoURL: "oci://registry.test/charts/cache", version: "2.1.0" },
  ],
  artifacts: [{ artifactType: "model", subscriptionName: "ranker", version: "v7", metadata: { size: 3 } }],
};

export const FREIGHT = {
  metadata: { namespace: PROJECT, name: freightId(origin, contents) },
  alias: "quiet-otter",
  origin,
  ...contents,
};

/** For a case that changes an alias, which the other cases would see. */
export function spareFreight(stage) {
  const own = { ...contents, images: contents.images.map((image) => ({ ...image, tag: stage })) };
  const alias = `${stage}-before`;
  const metadata = { namespace: PROJECT, name: freightId(origin, own), labels: { [KARGO.alias]: alias } };
  return { metadata, alias, origin, ...own };
}

const subscriptions = [
  ...contents.commits.map(({ repoURL }) => ({ git: { repoURL } })),
  ...contents.images.map(({ repoURL }) => ({ image: { repoURL } })),
  ...contents.charts.map(({ repoURL, name }) => ({ chart: { repoURL, name } })),
];

export const REQUESTED_FREIGHT = [{ origin, sources: { direct: true } }];

/** For `set-metadata`. Kargo's own status writes can undo what that step sets on a Stage that is busy. */
const IDLE_STAGE = {
  metadata: { namespace: PROJECT, name: "idle" },
  spec: { requestedFreight: REQUESTED_FREIGHT, promotionTemplate: { spec: { steps: [{ uses: "fail" }] } } },
};

export function secret(namespace, name, type, data) {
  const encoded = Object.entries(data).map(([key, value]) => [key, btoa(value)]);
  const labels = { [KARGO.credentialType]: type };
  return [Secret, { metadata: { namespace, name, labels }, data: Object.fromEntries(encoded) }];
}

/** Pairs of a kind and an object. No controller has the Warehouse's shard, so it discovers nothing. */
export const OBJECTS = [
  [
    Warehouse,
    {
      metadata: { namespace: PROJECT, name: "app", labels: { [KARGO.shard]: "none" } },
      spec: { shard: "none", subscriptions },
    },
  ],
  [Freight, FREIGHT],
  [Stage, IDLE_STAGE],
  [ConfigMap, { metadata: { namespace: PROJECT, name: "settings" }, data: { region: "eu", size: "3" } }],
  [ConfigMap, { metadata: { namespace: SHARED, name: "settings" }, data: { region: "everywhere" } }],
  secret(PROJECT, "api", "generic", { token: "open-sesame" }),
  secret(SHARED, "open", "generic", { token: "for-everybody" }),
  secret(SHARED, "closed", "image", {
    repoURL: "registry.test/other",
    username: "robot",
    password: "hidden",
  }),
];
