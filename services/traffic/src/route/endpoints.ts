import type { Index, Reader } from "@slipway/cluster";
import { isPodActive, isPodReady, namespaceOf, Pod, POD_HASH_LABEL, type Service } from "@slipway/resources";
import { Endpoints, slicesOf } from "../pods/endpoints.ts";
import { selectedHash } from "./selectors.ts";

export const byHash: Index<Pod> = ({ metadata }) => [metadata.labels?.[POD_HASH_LABEL] ?? ""];

/** Whether a pinned Service's ready endpoints are exactly the ready pods that it selects. */
export async function verifyEndpoints(reader: Reader, service: Service): Promise<boolean> {
  const { selector, publishNotReadyAddresses } = service.spec;
  const [slices, pods] = await Promise.all([
    slicesOf(reader, service),
    reader.list(Pod, {
      namespace: namespaceOf(service),
      where: { index: byHash, values: [selectedHash(service)] },
      selector: { matchLabels: selector },
    }),
  ]);
  return new Endpoints(slices).areExactly(
    pods.filter((pod) => isPodActive(pod) && (publishNotReadyAddresses === true || isPodReady(pod))),
  );
}
