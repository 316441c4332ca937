// Whether a Service's pods are in its target group.
import type { Reader } from "@slipway/cluster";
import { isPodActive, isPodReady, namespaceOf, Pod, POD_HASH_LABEL, type Service } from "@slipway/resources";
import { Endpoints, slicesOf } from "../pods/endpoints.ts";
import type { TargetGroup } from "./aws.ts";

/**
 * A target that fails its health checks has registered: the load balancer avoids it, or uses it if all the others fail
 * too. Waiting would change neither.
 */
const NOT_REGISTERED = ["initial", "draining", "unhealthy.draining"];

export interface Backend {
  readonly hasEndpoints: boolean;
  /** Those of the wanted revision. They are read only while something waits for AWS to register them. */
  readonly pods?: PodAddresses | undefined;
}

/** The addresses of each ready pod. A pod has none until it is among the endpoints. */
type PodAddresses = readonly (readonly string[])[];

export async function hasEndpoints(reader: Reader, service: Service | undefined): Promise<boolean> {
  return service !== undefined && new Endpoints(await slicesOf(reader, service)).readyCount > 0;
}

export async function readyPodsOf(
  reader: Reader,
  service: Service | undefined,
  hash: string,
): Promise<PodAddresses> {
  if (service === undefined) return [];
  const [slices, pods] = await Promise.all([
    slicesOf(reader, service),
    reader.list(Pod, {
      namespace: namespaceOf(service),
      selector: { matchLabels: { ...service.spec.selector, [POD_HASH_LABEL]: hash } },
    }),
  ]);
  const addresses = new Map<string | undefined, string[]>();
  for (const { targetRef, addresses: own } of slices.flatMap(({ endpoints }) => endpoints ?? []))
    addresses.set(targetRef?.name, [...(addresses.get(targetRef?.name) ?? []), ...own]);
  return pods
    .filter((pod) => isPodActive(pod) && isPodReady(pod))
    .map(({ metadata }) => addresses.get(metadata.name) ?? []);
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
  if (pods === undefined) return `the pods of Service "${service}" have yet to be compared with its targets`;
  const count = pods.filter((addresses) => addresses.some((address) => registered.has(address))).length;
  return count === pods.length
    ? undefined
    : `the target group of Service "${service}" has registered ${count} of ${pods.length} pods`;
}
