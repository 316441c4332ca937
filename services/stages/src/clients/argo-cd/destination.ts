// Where an Application's resources are, and how to tell them from others of the same name.
import type { KubeClient } from "@slipway/kube";
import { Application, type ApplicationResource, type KubeObject, trackedBy } from "@slipway/resources";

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

/**
 * Whether the object that Slipway read is the Application's resource. Being listed proves nothing: an Application lists
 * whatever its manifests name, even in a namespace that its AppProject forbids. Such a resource is never Synced.
 */
export function isDeployedBy(
  application: Application,
  resource: ApplicationResource,
  object: KubeObject,
): boolean {
  return (isInArgoCdCluster(application) && resource.status === "Synced") || isTrackedBy(application, object);
}

function isTrackedBy({ metadata, status }: Application, object: KubeObject): boolean {
  const { name, namespace = status?.controllerNamespace ?? metadata.namespace } = trackedBy(object) ?? {};
  return name === metadata.name && namespace === metadata.namespace;
}

export function ignoresHealth({ metadata }: KubeObject): boolean {
  return metadata.annotations?.[IGNORE_HEALTH] === "true";
}
