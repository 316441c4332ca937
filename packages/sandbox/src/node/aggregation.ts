// An aggregated API that does not answer fails discovery, and with it the deletion of every namespace. So the node's
// metrics APIs are registered only while there is an autoscaler to read them.
import { isAlreadyExists, type KubeClient, unlessNotFound } from "@slipway/kube";
import { type Kind, type KubeObject, Service } from "@slipway/resources";
import { HOST } from "../cluster/plan.ts";
import { METRICS_GROUPS, METRICS_VERSION } from "./metrics-api.ts";

const APIService: Kind<KubeObject & { readonly spec: object }> = {
  group: "apiregistration.k8s.io",
  version: "v1",
  kind: "APIService",
  plural: "apiservices",
  namespaced: false,
};

const SERVICE = { namespace: "kube-system", name: "simulated-metrics" };
const LABEL = "slipway/simulated";

/** An API that somebody else has registered stays theirs. */
export async function registerMetrics(client: KubeClient, port: number): Promise<void> {
  const unlessTaken = (error: unknown): void => {
    if (!isAlreadyExists(error)) throw error;
  };
  await client
    .create(Service, { metadata: SERVICE, spec: { type: "ExternalName", externalName: HOST } })
    .catch(unlessTaken);
  for (const group of METRICS_GROUPS) {
    const metadata = { name: `${METRICS_VERSION}.${group}`, labels: { [LABEL]: "true" } };
    const spec = {
      group,
      version: METRICS_VERSION,
      groupPriorityMinimum: 100,
      versionPriority: 100,
      service: { ...SERVICE, port },
      // The sandbox's certificate is for loopback, and not for the Service's name.
      insecureSkipTLSVerify: true,
    };
    await client.create(APIService, { metadata, spec }).catch(unlessTaken);
  }
}

export async function unregisterMetrics(client: KubeClient): Promise<void> {
  for (const { metadata } of await client.list(APIService, { labelSelector: LABEL }))
    await client.delete(APIService, metadata).catch(unlessNotFound);
}
