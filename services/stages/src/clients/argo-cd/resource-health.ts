// Argo CD 3 keeps each resource's health in its own cache, and stores only the Application's. So Slipway reads the
// workloads to say which of them is to blame.
import { ApiError, type KubeClient } from "@slipway/kube";
import {
  type Application,
  type ApplicationResource,
  Deployment,
  type Kind,
  type KubeObject,
  Rollout,
} from "@slipway/resources";
import { destinationClient, ignoresHealth, isDeployedBy } from "./destination.ts";

type Health = NonNullable<ApplicationResource["health"]>;

/** The Application's resources. Unless it is Healthy, the Rollouts and Deployments within reach have their health. */
export async function resourcesWithHealth(
  application: Application,
  client: KubeClient,
): Promise<readonly ApplicationResource[]> {
  const { health, resources = [] } = application.status ?? {};
  if (health?.status === "Healthy") return resources;
  const reader = destinationClient(application, client);
  const found = new Map<ApplicationResource, Health>();

  const unassessed = ({ group, kind }: Kind): ApplicationResource[] =>
    resources.filter((each) => each.group === group && each.kind === kind && !each.health && !each.hook);
  const counts = <T extends KubeObject>(resource: ApplicationResource, object?: T): object is T =>
    object !== undefined && !ignoresHealth(object) && isDeployedBy(application, resource, object);

  const rollouts = unassessed(Rollout);
  for (const namespace of new Set(rollouts.flatMap((each) => each.namespace || []))) {
    const live = await reader.list(Rollout, { namespace }).catch(unlessOutOfReach);
    for (const resource of rollouts.filter((each) => each.namespace === namespace)) {
      const rollout = live?.find(({ metadata }) => metadata.name === resource.name);
      if (counts(resource, rollout)) found.set(resource, rolloutHealth(rollout));
    }
  }
  for (const resource of unassessed(Deployment)) {
    const { namespace = "", name = "" } = resource;
    const deployment = await reader.get(Deployment, { namespace, name }).catch(unlessOutOfReach);
    if (counts(resource, deployment)) found.set(resource, deploymentHealth(deployment));
  }
  return resources.map((each) => {
    const assessed = found.get(each);
    return assessed ? { ...each, health: assessed } : each;
  });
}

function unlessOutOfReach(error: unknown): undefined {
  if (error instanceof ApiError && (error.status === 403 || error.status === 404)) return undefined;
  throw error;
}

function rolloutHealth({ metadata, status }: Rollout): Health {
  if (status?.observedGeneration !== String(metadata.generation)) return { status: "Progressing" };
  const { phase, message = "" } = status;
  return { status: phase === "Paused" ? "Suspended" : phase || "Progressing", message };
}

function deploymentHealth({ metadata, spec, status }: Deployment): Health {
  if (spec.paused) return { status: "Suspended" };
  if (status?.observedGeneration !== metadata.generation) return { status: "Progressing" };
  const { conditions, replicas, updatedReplicas, availableReplicas } = status ?? {};
  const stalled = conditions?.find(({ reason }) => reason === "ProgressDeadlineExceeded");
  if (stalled) return { status: "Degraded", message: stalled.message ?? "" };
  const isDone = [replicas, updatedReplicas, availableReplicas].every((count = 0) => count === spec.replicas);
  return { status: isDone ? "Healthy" : "Progressing" };
}
