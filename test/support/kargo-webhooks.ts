// A stand-in for Kargo's webhooks on Promotions. Like them it fails closed, heeds no shard, renames each new
// Promotion, gives it its Stage's steps, and forbids any change to its spec.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { json } from "node:stream/consumers";
import { isDeepStrictEqual } from "node:util";
import { Stage } from "@slipway/resources";
import { layoutOf } from "../../packages/sandbox/src/cluster/layout.ts";
import { ulid } from "../../services/stages/src/reconcilers/promotions/names.ts";
import type { TestSandbox } from "./sandbox.ts";

export async function standInForKargoWebhooks(sandbox: TestSandbox) {
  const layout = layoutOf(sandbox.dir);
  const tls = { cert: readFileSync(layout.certificate), key: readFileSync(layout.tlsKey) };
  const [created, refused] = [[], []];

  const answers = {
    async "/mutate"({ object, namespace, dryRun }) {
      if (!dryRun) created.push(object);
      const { stage, freight } = object.spec;
      const { steps } = (await sandbox.client.get(Stage, { namespace, name: stage })).spec.promotionTemplate
        .spec;
      const patch = [
        { op: "add", path: "/metadata/name", value: `${stage}.${ulid(Date.now())}.${freight.slice(0, 7)}` },
        // Numbered otherwise than by Slipway, so that putting its own in their place would be a change.
        {
          op: "add",
          path: "/spec/steps",
          value: steps.map((step, index) => ({ as: `step-${index}`, ...step })),
        },
      ];
      return { allowed: true, patchType: "JSONPatch", patch: btoa(JSON.stringify(patch)) };
    },
    "/validate"({ object, oldObject, dryRun }) {
      const allowed = isDeepStrictEqual(object.spec, oldObject.spec);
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

  const configuration = (kind, path, operation) => ({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind,
    metadata: { name: "kargo" },
    webhooks: [
      {
        name: "promotion.kargo.akuity.io",
        admissionReviewVersions: ["v1"],
        sideEffects: "None",
        failurePolicy: "Fail",
        clientConfig: {
          url: `https://127.0.0.1:${server.address().port}${path}`,
          caBundle: tls.cert.toString("base64"),
        },
        rules: [
          {
            apiGroups: ["kargo.akuity.io"],
            apiVersions: ["*"],
            resources: ["promotions"],
            operations: [operation],
          },
        ],
      },
    ],
  });
  const items = [
    configuration("ValidatingWebhookConfiguration", "/validate", "UPDATE"),
    configuration("MutatingWebhookConfiguration", "/mutate", "CREATE"),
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
