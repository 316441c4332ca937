// A stand-in for Kargo's webhooks on Promotions. Like them it fails closed, heeds no shard, renames each new
// Promotion, gives it its Stage's steps, and forbids any change to its spec. On every write it puts the Stage's shard
// in the label and respells durations, and on an update it puts back the annotations that hold auto-promotion.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { json } from "node:stream/consumers";
import { isDeepStrictEqual } from "node:util";
import { KARGO, Stage } from "@slipway/resources";
import { layoutOf } from "../../packages/sandbox/src/cluster/layout.ts";
import { ulid } from "../../services/stages/src/reconcilers/promotions/names.ts";
import type { TestSandbox } from "./sandbox.ts";

interface Options {
  /** Confines it to one namespace, under a name that Slipway does not take for Kargo's. */
  only?: string;
  /** Is awaited before each update, with the Promotion's Stage. */
  beforeUpdate?: (stage: Stage) => Promise<void>;
}

/** As Go prints a duration. */
const respelt = (spec) => JSON.parse(JSON.stringify(spec).replaceAll(/(?<="timeout":"\d+m)"/g, '0s"'));

export async function standInForKargoWebhooks(sandbox: TestSandbox, { only, beforeUpdate }: Options = {}) {
  const layout = layoutOf(sandbox.dir);
  const tls = { cert: readFileSync(layout.certificate), key: readFileSync(layout.tlsKey) };
  const [created, refused] = [[], []];

  const answers = {
    async "/mutate"({ object, oldObject, namespace, dryRun }) {
      const stage = await sandbox.client.get(Stage, { namespace, name: object.spec.stage });
      const metadata = {
        ...object.metadata,
        labels: { ...object.metadata.labels, [KARGO.shard]: stage.spec.shard },
      };
      const spec = { ...object.spec };
      if (oldObject) {
        if (!dryRun) await beforeUpdate?.(stage);
        for (const key of [KARGO.autoPromotionHold, KARGO.autoPromotionResume])
          metadata.annotations = { ...metadata.annotations, [key]: oldObject.metadata.annotations?.[key] };
      } else {
        if (!dryRun) created.push(object);
        metadata.name = `${spec.stage}.${ulid(Date.now())}.${spec.freight.slice(0, 7)}`;
        // Numbered otherwise than by Slipway, so that putting its own in their place would be a change.
        spec.steps = stage.spec.promotionTemplate.spec.steps.map((step, index) => ({
          as: `step-${index}`,
          ...step,
        }));
      }
      const patch = [
        { op: "replace", path: "/metadata", value: metadata },
        { op: "replace", path: "/spec", value: respelt(spec) },
      ];
      return {
        allowed: true,
        patchType: "JSONPatch",
        patch: Buffer.from(JSON.stringify(patch)).toString("base64"),
      };
    },
    "/validate"({ object, oldObject, dryRun }) {
      const allowed = isDeepStrictEqual(respelt(object.spec), respelt(oldObject.spec));
      if (!allowed && !dryRun) refused.push(object);
      return { allowed, status: { code: 422, message: "spec is immutable" } };
    },
  };
  async function review(request, response) {
    const { request: asked, ...envelope } = await json(request);
    const answer = await answers[request.url.split("?")[0]](asked);
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ ...envelope, response: { uid: asked.uid, ...answer } }));
  }
  const server = createServer(tls, (request, response) => void review(request, response));
  await once(server.listen(0, "127.0.0.1"), "listening");

  const configuration = (kind, path, operations) => ({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind,
    metadata: { name: only ?? "kargo" },
    webhooks: [
      {
        name: "promotion.kargo.akuity.io",
        admissionReviewVersions: ["v1"],
        sideEffects: "None",
        failurePolicy: "Fail",
        namespaceSelector: only && { matchLabels: { "kubernetes.io/metadata.name": only } },
        clientConfig: {
          url: `https://127.0.0.1:${server.address().port}${path}`,
          caBundle: tls.cert.toString("base64"),
        },
        rules: [
          {
            apiGroups: ["kargo.akuity.io"],
            apiVersions: ["*"],
            resources: ["promotions"],
            operations,
          },
        ],
      },
    ],
  });
  const items = [
    configuration("ValidatingWebhookConfiguration", "/validate", ["UPDATE"]),
    configuration("MutatingWebhookConfiguration", "/mutate", ["CREATE", "UPDATE"]),
  ];
  const manifests = JSON.stringify({ apiVersion: "v1", kind: "List", items });
  await sandbox.kubectl(["create", "-f-"], manifests);

  return {
    created,
    refused,
    async close() {
      await sandbox.kubectl(["delete", "-f-"], manifests);
      server.close().closeAllConnections();
    },
  };
}
