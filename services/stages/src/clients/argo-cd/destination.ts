// Where an Application's resources are, and how to tell them from others of the same name.
import type { KubeClient } from "@slipway/kube";
import { Application, type KubeObject, trackedBy } from "@slipway/resources";

const IGNORE_HEALTH = "argocd.argoproj.io/ignore-healthcheck";

/** A destination other than Argo CD's own cluster may or may not be Slipway's. */
export function destinationClient(application: Application, client: KubeClient): KubeClient {
  return isInArgoCdCluster(application) ? client.homeOf(Application) : client;
}

export function isInArgoCdCluster({ spec: { destination } }: Application): boolean {
  const { server, name } = destination ?? {};
  if (server) return /^https:\/\/kubernetes\.default\.svc(\.cluster\.local)?(:443)?\/?$/.test(server);
  return !name || name === "in-cluster";
}

export function isTrackedBy({ metadata }: Application, object: KubeObject): boolean {
  const { name, namespace = metadata.namespace } = trackedBy(object) ?? {};
  return name === metadata.name && namespace === metadata.namespace;
}

export function ignoresHealth({ metadata }: KubeObject): boolean {
  return metadata.annotations?.[IGNORE_HEALTH] === "true";
}
