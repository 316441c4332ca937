import type { KubeClient } from "@slipway/kube";
import { ConfigMap, isDeleting, isPodReady, Pod, SIGNPOST } from "@slipway/resources";

/** What Slipway's chart publishes about its installation. */
export interface Installation {
  readonly namespace: string;
  readonly instanceId: string;
  readonly plaintext: boolean;
}

export async function findInstallation(client: KubeClient): Promise<Installation | undefined> {
  const {
    namespace,
    instanceId = "slipway",
    plaintext,
  } = (await client.get(ConfigMap, SIGNPOST))?.data ?? {};
  return namespace ? { namespace, instanceId, plaintext: plaintext === "true" } : undefined;
}

/** Picks a ready gateway pod at random. */
export async function gatewayPod(client: KubeClient, { namespace }: Installation): Promise<Pod> {
  const labelSelector = "app.kubernetes.io/name=slipway,app.kubernetes.io/component=gateway";
  const pods = await client.list(Pod, { namespace, labelSelector });
  const ready = pods.filter((pod) => isPodReady(pod) && !isDeleting(pod));
  const chosen = ready[Math.floor(Math.random() * ready.length)];
  if (chosen === undefined) throw new Error(`no gateway pod in the namespace ${namespace} is ready`);
  return chosen;
}
