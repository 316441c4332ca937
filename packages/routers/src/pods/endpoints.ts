import type { Index, Reader } from "@slipway/cluster";
import { EndpointSlice, keyOf, namespaceOf, type Pod, type Service } from "@slipway/resources";

const SERVICE_NAME_LABEL = "kubernetes.io/service-name";

const byService: Index<EndpointSlice> = (slice) => [serviceKeyOf(slice)];

export function serviceKeyOf({ metadata }: EndpointSlice): string {
  return keyOf({ namespace: metadata.namespace, name: metadata.labels?.[SERVICE_NAME_LABEL] ?? "" });
}

export function slicesOf(reader: Reader, service: Service): Promise<EndpointSlice[]> {
  return reader.list(EndpointSlice, {
    namespace: namespaceOf(service),
    where: { index: byService, values: [keyOf(service.metadata)] },
    selector: { matchLabels: { [SERVICE_NAME_LABEL]: service.metadata.name } },
  });
}

/** A Service's pods and their readiness. A pod can be in several slices, and appears once for each IP family. */
export class Endpoints {
  /** By UID, or by name where a slice gives none. */
  readonly #isReady = new Map<string, boolean>();

  constructor(slices: readonly EndpointSlice[]) {
    for (const { targetRef, conditions } of slices.flatMap(({ endpoints }) => endpoints ?? [])) {
      const id = targetRef?.kind === "Pod" ? (targetRef.uid ?? targetRef.name) : undefined;
      // With publishNotReadyAddresses, a terminating pod is listed as ready too.
      const isReady = conditions?.ready !== false && conditions?.terminating !== true;
      if (id !== undefined) this.#isReady.set(id, isReady || this.#isReady.get(id) === true);
    }
  }

  get readyCount(): number {
    return [...this.#isReady.values()].filter(Boolean).length;
  }

  /** Undefined for a pod that is not listed. */
  isReady({ metadata }: Pod): boolean | undefined {
    return this.#isReady.get(metadata.uid) ?? this.#isReady.get(metadata.name);
  }

  /** Whether the ready endpoints are these pods and no others. */
  areExactly(pods: readonly Pod[]): boolean {
    return this.readyCount === pods.length && pods.every((pod) => this.isReady(pod));
  }
}
