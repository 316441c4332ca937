// Whether a Service's pods are in its target group.
import type { Reader } from "@slipway/cluster";
import { isPodActive, isPodReady, namespaceOf, Pod, POD_HASH_LABEL, type Service } from "@slipway/resources";
import { Endpoints, slicesOf } from "../pods/endpoints.ts";
import { byHash } from "../shared/revisions.ts";
import type { TargetGroup } from "./aws.ts";

/**
 * A target that fails its health checks has registered: the load balancer avoids it, or uses it if all the others fail
 * too. Waiting would change neither.
 */
const NOT_REGISTERED = ["initial", "draining", "unhealthy.draining"];

export interface Backend {
  readonly hasEndpoints: boolean;
  /** The addresses of each ready pod of the wanted revision. A pod has none until it is among the endpoints. */
  readonly pods: readonly (readonly string[])[];
}

export async function backendOf(
  reader: Reader,
  service: Service | undefined,
  hash: string,
): Promise<Backend> {
  if (service === undefined) return { hasEndpoints: false, pods: [] };
  const [slices, pods] = await Promise.all([
    slicesOf(reader, service),
    reader.list(Pod, {
      namespace: namespaceOf(service),
      where: { index: byHash, values: [hash] },
      selector: { matchLabels: { ...service.spec.selector, [POD_HASH_LABEL]: hash } },
    }),
  ]);
  const addresses = new Map<string | undefined, string[]>();
  for (const { targetRef, addresses: own } of slices.flatMap(({ endpoints }) => endpoints ?? []))
    addresses.set(targetRef?.name, [...(addresses.get(targetRef?.name) ?? []), ...own]);
  return {
    hasEndpoints: new Endpoints(slices).readyCount > 0,
    pods: pods
      .filter((pod) => isPodActive(pod) && isPodReady(pod))
      .map(({ metadata }) => addresses.get(metadata.name) ?? []),
  };
}

/** Undefined once the group can take the Service's requests. */
export function lackOfTargets(
  service: string,
  { type, targets }: Pick<TargetGroup, "type" | "targets">,
  pods: Backend["pods"],
): string | undefined {
  const registered = new Set(
    targets.filter(({ state }) => !NOT_REGISTERED.includes(state)).map(({ id }) => id),
  );
  // Instances pass requests on to whichever pods the Service has.
  if (type !== "ip")
    return registered.size > 0
      ? undefined
      : `the target group of Service "${service}" has no registered instance`;
  const count = pods.filter((addresses) => addresses.some((address) => registered.has(address))).length;
  return count === pods.length
    ? undefined
    : `the target group of Service "${service}" has registered ${count} of ${pods.length} pods`;
}
