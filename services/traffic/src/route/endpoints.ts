import type { Reader } from "@slipway/cluster";
import { isPodActive, isPodReady, namespaceOf, Pod, POD_HASH_LABEL, type Service } from "@slipway/resources";
import { Endpoints, slicesOf } from "@slipway/routers/pods";
import { selectedHash } from "./selectors.ts";

/** Whether a pinned Service's ready endpoints are exactly the ready pods that it selects. */
export async function verifyEndpoints(reader: Reader, service: Service): Promise<boolean> {
  const { selector, publishNotReadyAddresses } = service.spec;
  const [slices, pods] = await Promise.all([
    slicesOf(reader, service),
    reader.list(Pod, {
      namespace: namespaceOf(service),
      filter: ({ metadata }) => (metadata.labels?.[POD_HASH_LABEL] ?? "") === selectedHash(service),
      selector: { matchLabels: selector },
    }),
  ]);
  return new Endpoints(slices).areExactly(
    pods.filter((pod) => isPodActive(pod) && (publishNotReadyAddresses === true || isPodReady(pod))),
  );
}
