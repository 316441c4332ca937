import {
  controllerReference,
  type Draft,
  type DraftMeta,
  type Experiment,
  EXPERIMENT_NAME_ANNOTATION,
  EXPERIMENT_TEMPLATE_ANNOTATION,
  type ExperimentTemplate,
  isDeleting,
  type KubeObject,
  namespaceOf,
  POD_HASH_LABEL,
  type PodTemplateSpec,
  type ReplicaSet,
  type Service,
  type StringMap,
} from "@slipway/resources";
import { objectName, serviceName } from "@slipway/resources/generated-names";
import { podTemplateHash } from "../pod-template/index.ts";

type ServicePort = NonNullable<Service["spec"]["ports"]>[number];

/** No Rollout's hash has this letter, so its Services and ReplicaSets can never select an Experiment's pods. */
const HASH_PREFIX = "x";

/** The ReplicaSet or Service of a template. It is found by its annotation, since its name and hash can differ. */
export function childFor<T extends KubeObject>(templateName: string, children: readonly T[]): T | undefined {
  return children.find((child) => templateNameOf(child) === templateName && !isDeleting(child));
}

export function templateNameOf({ metadata }: KubeObject): string | undefined {
  return metadata.annotations?.[EXPERIMENT_TEMPLATE_ANNOTATION];
}

export function hashOf({ metadata }: Draft<ReplicaSet>): string | undefined {
  return metadata.labels?.[POD_HASH_LABEL];
}

export function sizeOf({ replicas = 1 }: ExperimentTemplate): number {
  return replicas;
}

export function childMetadata(experiment: Experiment, name: string): DraftMeta {
  return { name, namespace: namespaceOf(experiment), ownerReferences: [controllerReference(experiment)] };
}

export function replicaSetDraft(
  experiment: Experiment,
  template: ExperimentTemplate,
  collisionCount: number | undefined,
): Draft<ReplicaSet> {
  const { name, selector, minReadySeconds = 0, template: pods } = template;
  const annotations = annotationsFor(experiment, template);
  // The names go into the hash because a baseline and a canary can have the same pods.
  const salted = {
    ...pods,
    metadata: { ...pods.metadata, annotations: { ...pods.metadata?.annotations, ...annotations } },
  };
  const hashLabel = { [POD_HASH_LABEL]: HASH_PREFIX + podTemplateHash(salted, collisionCount) };
  const suffix = collisionCount ? `-${collisionCount}` : "";
  return {
    metadata: {
      ...childMetadata(experiment, objectName(`${experiment.metadata.name}-${name}`, suffix)),
      labels: hashLabel,
      annotations,
    },
    spec: {
      replicas: sizeOf(template),
      minReadySeconds,
      selector: {
        ...selector,
        matchLabels: { ...selector.matchLabels, ...hashLabel },
      } as ReplicaSet["spec"]["selector"],
      template: {
        ...pods,
        metadata: { ...pods.metadata, labels: { ...pods.metadata?.labels, ...hashLabel } },
      },
    },
  };
}

export function serviceDraft(
  experiment: Experiment,
  template: ExperimentTemplate,
  set: Draft<ReplicaSet>,
): Draft<Service> {
  const name = template.service?.name || serviceName(set.metadata.name);
  return {
    metadata: { ...childMetadata(experiment, name), annotations: annotationsFor(experiment, template) },
    spec: { selector: { ...set.spec.selector.matchLabels }, ports: servicePorts(set.spec.template) },
  };
}

export function servicePorts({ spec }: PodTemplateSpec): ServicePort[] {
  const declared = (spec?.containers ?? []).flatMap(({ ports }) => ports ?? []);
  const ports: ServicePort[] = [];
  for (const { name: given, containerPort: port, protocol: givenProtocol } of declared) {
    const protocol = givenProtocol || "TCP";
    if (ports.some((other) => other.port === port && other.protocol === protocol)) continue;
    const name = ports.some((other) => other.name === given) ? undefined : given;
    // A Service with several ports must name each. Meshes read the start of a name as the protocol.
    const fallback = declared.length > 1 ? { name: `port-${port}-${protocol.toLowerCase()}` } : {};
    ports.push({ ...(name ? { name } : fallback), protocol, port, targetPort: port });
  }
  return ports;
}

function annotationsFor(experiment: Experiment, template: ExperimentTemplate): StringMap {
  return {
    [EXPERIMENT_NAME_ANNOTATION]: experiment.metadata.name,
    [EXPERIMENT_TEMPLATE_ANNOTATION]: template.name,
  };
}
