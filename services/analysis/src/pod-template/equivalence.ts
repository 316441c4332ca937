import { type Container, POD_HASH_LABEL, type PodSpec, type PodTemplateSpec } from "@slipway/resources";
import { isHashOf } from "./hash.ts";
import { podTemplate } from "@slipway/resources/layouts";
import { marshal } from "./marshal.ts";
import { memoize } from "./memoize.ts";

const normalForm = memoize((template: PodTemplateSpec) =>
  marshal(podTemplate, normalized(template), "normal"),
);
const portableForm = memoize((template: PodTemplateSpec) =>
  marshal(podTemplate, normalized(template), "portable"),
);

/** Whether two templates make the same pods, however each was spelt and whether or not it has been stored. */
export function equivalentTemplates(a: PodTemplateSpec, b: PodTemplateSpec): boolean {
  if (normalForm(a) === normalForm(b)) return true;
  // A feature-gated or unknown field in only one template was either edited by the user or dropped by the API server.
  // It was the server if one template carries the hash of the other.
  return portableForm(a) === portableForm(b) && (wasMadeFrom(a, b) || wasMadeFrom(b, a));
}

function wasMadeFrom(stored: PodTemplateSpec, original: PodTemplateSpec): boolean {
  return isHashOf(stored.metadata?.labels?.[POD_HASH_LABEL], original);
}

/** Applies the defaults that depend on more than one field. */
function normalized({ metadata, spec, ...rest }: PodTemplateSpec): object {
  const { [POD_HASH_LABEL]: _hash, ...labels } = metadata?.labels ?? {};
  return { ...rest, metadata: { ...metadata, labels }, spec: spec && normalizedSpec(spec) };
}

function normalizedSpec({ serviceAccount, ...spec }: PodSpec): object {
  return {
    ...spec,
    serviceAccountName: spec.serviceAccountName || serviceAccount,
    ...(spec.hostNetwork && {
      containers: spec.containers.map(withHostPorts),
      initContainers: spec.initContainers?.map(withHostPorts),
    }),
  };
}

/** Kubernetes filled these into templates until 1.28, and still fills them into pods. */
function withHostPorts(container: Container): object {
  const ports = container.ports?.map((port) => ({ ...port, hostPort: port.hostPort || port.containerPort }));
  return { ...container, ports };
}
