import { messageOf, sleep } from "@slipway/async";
import { isAlreadyExists, type KubeClient } from "@slipway/kube";
import type { Logger } from "pino";
import { NODE_NAME } from "./plan.ts";

const RETRY_MS = 500;

// It has no addresses, so that the API server never dials it for logs or exec.
const NODE = {
  apiVersion: "v1",
  kind: "Node",
  metadata: {
    name: NODE_NAME,
    labels: { "kubernetes.io/hostname": NODE_NAME, "node-role.kubernetes.io/simulated": "" },
  },
  status: {
    conditions: [{ type: "Ready", status: "True", reason: "Simulated", message: "No container runs here" }],
    nodeInfo: { kubeletVersion: "simulated", containerRuntimeVersion: "simulated" },
  },
};

/** EndpointSlices leave out pods whose Node does not exist. Keeps trying while the API server is unavailable. */
export async function registerNode(client: KubeClient, log: Logger): Promise<void> {
  for (;;) {
    try {
      await client.call({ method: "POST", path: "/api/v1/nodes", body: NODE });
      return;
    } catch (error) {
      if (isAlreadyExists(error)) return;
      log.warn({ error: messageOf(error) }, "could not register; will retry");
      await sleep(RETRY_MS, undefined);
    }
  }
}
