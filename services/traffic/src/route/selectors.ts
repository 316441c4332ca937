import { patch } from "@slipway/cluster/writes";
import type { MergePatch } from "@slipway/kube";
import { MANAGED_BY_ANNOTATION, POD_HASH_LABEL, Service, servicesNamedBy } from "@slipway/resources";
import { type CleanupRule, managerOf } from "@slipway/routers";

export function selectedHash({ spec }: Service): string {
  return spec.selector?.[POD_HASH_LABEL] ?? "";
}

/** The patch that makes a Service select one revision. Undefined if it already does, or if `hash` is empty. */
export function pin(service: Service, rollout: string, hash: string): MergePatch | undefined {
  if (hash === "" || (selectedHash(service) === hash && managerOf(service) === rollout)) return undefined;
  return {
    metadata: { annotations: { [MANAGED_BY_ANNOTATION]: rollout } },
    spec: { selector: { [POD_HASH_LABEL]: hash } },
  };
}

export const selectorCleanup: CleanupRule<Service> = {
  kind: Service,
  isUsedBy: (rollout, { metadata }) => servicesNamedBy(rollout).includes(metadata.name),
  managersOf: (service) => [managerOf(service) ?? []].flat(),
  release: (service) =>
    patch(Service, service, {
      metadata: { annotations: { [MANAGED_BY_ANNOTATION]: null } },
      spec: { selector: { [POD_HASH_LABEL]: null } },
    }),
};
