import {
  type AnalysisTemplate,
  errorAt,
  type Finding,
  isOfKind,
  type KubeObject,
  namespaceOf,
  Rollout,
  Secret,
  type SecretSource,
  warningAt,
} from "@slipway/resources";
import { configOf, providerOf } from "../runs/providers/index.ts";

const PRIMARY_CLUSTER = "istio.argoproj.io/primary-cluster";

interface SecretUse {
  readonly field: string;
  readonly name: string;
  /** Empty for a ClusterAnalysisTemplate's, which depends on the run. */
  readonly namespace: string;
}

export async function checkCredentials(object: KubeObject, secretSource: SecretSource): Promise<Finding[]> {
  if (isOfKind<Rollout>(object, Rollout)) return checkIstioCluster(object, secretSource);
  if (!object.kind.endsWith("AnalysisTemplate")) return [];
  const findings: Finding[] = [];
  for (const { field, name, namespace } of secretUsesOf(object as AnalysisTemplate, secretSource)) {
    if (namespace === "" || !/^[\w.-]+$/.test(name)) continue;
    const places = (await secretSource.list(Secret, { fieldSelector: `metadata.name=${name}` })).map(
      namespaceOf,
    );
    if (places.includes(namespace)) continue;
    const missing = `the Secret "${name}" is not in namespace "${namespace}"`;
    // If no namespace has it, Argo Rollouts may have had the account in its environment, so this is only a warning.
    findings.push(
      places.length > 0
        ? errorAt(field, `${missing}; copy it from ${places.join(" or ")}`)
        : warningAt(field, missing),
    );
  }
  return findings;
}

/** With such a Secret, Argo Rollouts has been changing Istio's objects in another cluster. */
async function checkIstioCluster({ spec }: Rollout, secretSource: SecretSource): Promise<Finding[]> {
  if (spec.strategy?.canary?.trafficRouting?.istio === undefined) return [];
  const secrets = await secretSource.list(Secret, { labelSelector: `${PRIMARY_CLUSTER}=true` });
  return secrets.map((secret) =>
    errorAt(
      "spec.strategy.canary.trafficRouting.istio",
      `the Secret ${namespaceOf(secret)}/${secret.metadata.name} is labelled ${PRIMARY_CLUSTER}, which is not supported: Slipway changes Istio's objects only in the Rollout's own cluster`,
    ),
  );
}

function secretUsesOf(template: AnalysisTemplate, { slipwayNamespace }: SecretSource): SecretUse[] {
  const [{ args = [], metrics = [] }, namespace] = [template.spec, namespaceOf(template)];
  return [
    ...args.flatMap(({ valueFrom }, index) =>
      valueFrom?.secretKeyRef
        ? { field: `spec.args[${index}]`, name: valueFrom.secretKeyRef.name, namespace }
        : [],
    ),
    ...metrics.flatMap((metric, index) => {
      const provider = providerOf(metric);
      const secret = provider?.accountSecret?.(configOf(provider, metric));
      if (secret === undefined) return [];
      const field = `spec.metrics[${index}].provider`;
      return { field, name: secret.name, namespace: secret.namespaced ? namespace : slipwayNamespace };
    }),
  ];
}
