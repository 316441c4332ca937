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
import { z } from "zod";

const profiled = z.object({ profile: z.string().optional() });
const secretRef = z.object({ name: z.string(), namespaced: z.boolean() }).partial().optional();
const vendors = z
  .object({ datadog: z.object({ secretRef }), newRelic: profiled, influxdb: profiled })
  .partial();

const PRIMARY_CLUSTER = "istio.argoproj.io/primary-cluster";

interface Need {
  readonly field: string;
  readonly name: string;
  /** Empty where that depends on who uses the template. */
  readonly namespace: string;
}

export async function checkCredentials(object: KubeObject, secretSource: SecretSource): Promise<Finding[]> {
  if (isOfKind<Rollout>(object, Rollout)) return checkIstioCluster(object, secretSource);
  if (!object.kind.endsWith("AnalysisTemplate")) return [];
  const remarks: Finding[] = [];
  for (const { field, name, namespace } of needsOf(object as AnalysisTemplate, secretSource)) {
    if (namespace === "" || !/^[\w.-]+$/.test(name)) continue;
    const places = (await secretSource.list(Secret, { fieldSelector: `metadata.name=${name}` })).map(
      namespaceOf,
    );
    if (places.includes(namespace)) continue;
    const missing = `the Secret "${name}" is not in namespace "${namespace}"`;
    // One that is nowhere was of no use to Argo Rollouts either, which may have had the account in its environment.
    remarks.push(
      places.length > 0
        ? errorAt(field, `${missing}; copy it from ${places.join(" or ")}`)
        : warningAt(field, missing),
    );
  }
  return remarks;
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

function needsOf(template: AnalysisTemplate, { slipwayNamespace }: SecretSource): Need[] {
  const [{ args = [], metrics = [] }, namespace] = [template.spec, namespaceOf(template)];
  return [
    ...args.flatMap(({ valueFrom }, index) =>
      valueFrom?.secretKeyRef
        ? { field: `spec.args[${index}]`, name: valueFrom.secretKeyRef.name, namespace }
        : [],
    ),
    ...metrics.flatMap(({ provider }, index) => {
      const { datadog, newRelic, influxdb } = vendors.safeParse(provider).data ?? {};
      const name =
        (datadog && (datadog.secretRef?.name || "datadog")) ??
        (newRelic && (newRelic.profile || "newrelic")) ??
        (influxdb && (influxdb.profile || "influxdb"));
      const home = datadog?.secretRef?.namespaced ? namespace : slipwayNamespace;
      return name ? { field: `spec.metrics[${index}].provider`, name, namespace: home } : [];
    }),
  ];
}
