// An AnalysisTemplate that nothing uses, with a jsonBody nested 6,000 deep.
import { text } from "node:stream/consumers";
import { collectionPath, loadCredentials, PooledTransport } from "@slipway/kube";
import { AnalysisTemplate, apiVersionOf, keyOf } from "@slipway/resources";
import { createNamespaces } from "../workloads.ts";
import type { Disturbance } from "./disturbance.ts";

const ref = { namespace: "deep-template", name: "deep" };
const DEPTH = 6000;

/** Put together as text, because JSON.stringify cannot go this deep. */
const manifest = JSON.stringify({
  apiVersion: apiVersionOf(AnalysisTemplate),
  kind: AnalysisTemplate.kind,
  metadata: ref,
  spec: { metrics: [{ name: "deep", provider: { web: { url: "http://127.0.0.1:1", jsonBody: "BODY" } } }] },
}).replace('"BODY"', `${'{"a":'.repeat(DEPTH)}1${"}".repeat(DEPTH)}`);

export const deepTemplate: Disturbance = {
  name: "deepTemplate",
  async prepare(sandbox) {
    await createNamespaces(sandbox.client, [ref.namespace]);
    return {
      async start() {
        const transport = new PooledTransport(loadCredentials(sandbox.read().env.KUBECONFIG));
        const { status, body } = await transport.send({
          method: "POST",
          path: collectionPath(AnalysisTemplate, ref.namespace),
          headers: { "Content-Type": "application/json" },
          body: manifest,
          signal: AbortSignal.timeout(60_000),
        });
        const reply = await text(body);
        transport.disconnect();
        if (status !== 201) throw new Error(`the template was refused: ${reply.slice(0, 500)}`);
      },
      async stop() {
        const metrics = await sandbox.metrics("analysis");
        await sandbox.client.delete(AnalysisTemplate, ref);
        if (metrics("slipway_cache_fresh").includes(0)) throw new Error("a kind is stale");
        if (metrics("slipway_set_aside").length === 0 || sandbox.logged("analysis", keyOf(ref)) === 0)
          throw new Error("the template was not named as set aside");
        return {};
      },
    };
  },
};
