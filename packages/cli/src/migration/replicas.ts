import type { KubeClient } from "@slipway/kube";
import { keyOf, Lease } from "@slipway/resources";

const RUNNING_WITHIN_MS = 60_000;

/** A replica that has renewed its Lease recently. One in shadow mode holds no Lease. */
export async function runningReplica(
  client: KubeClient,
  service: string,
  namespace?: string,
): Promise<string | undefined> {
  const leases = await client.list(Lease, {
    namespace,
    labelSelector: `slipway/member-of=slipway-${service}`,
  });
  const live = leases.find(({ spec }) => Date.now() - Date.parse(spec.renewTime ?? "") < RUNNING_WITHIN_MS);
  return live && keyOf({ ...live.metadata, name: live.spec.holderIdentity ?? "" });
}
