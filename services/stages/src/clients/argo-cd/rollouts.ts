// Argo CD takes a Rollout's health from its status. While its controller is down or behind, a Rollout with a
// `workloadRef` stays Healthy after its workload has changed. So Slipway reads both objects itself.
import { ApiError, isNotFound, type KubeClient } from "@slipway/kube";
import {
  type Application,
  type ApplicationResource,
  keyOf,
  type KubeObject,
  Rollout,
  ROLLOUT_SOURCES,
} from "@slipway/resources";
import { destinationClient, ignoresHealth, isInArgoCdCluster, isTrackedBy } from "./destination.ts";

/** A message for each Rollout that is not yet Healthy, if the Application deploys it or its `workloadRef`. */
export async function rolloutIssues(application: Application, client: KubeClient): Promise<string[]> {
  const resources = (application.status?.resources ?? []).filter(
    (each) =>
      !each.hook &&
      ROLLOUT_SOURCES.some(({ kind, group }) => kind === each.kind && group === (each.group ?? "")),
  );
  const issues: string[] = [];
  for (const namespace of new Set(resources.flatMap((each) => each.namespace || []))) {
    const here = resources.filter((each) => each.namespace === namespace);
    const reader = destinationClient(application, client);
    try {
      issues.push(...(await issuesIn(namespace, here, application, reader)));
    } catch (error) {
      // In Argo CD's own cluster, Slipway has only the rights that the operator chose to give.
      if (reader !== client && error instanceof ApiError && error.status === 403) continue;
      const cause = error instanceof ApiError ? `HTTP ${error.status}` : "no answer";
      issues.push(`the Rollouts in ${namespace} cannot be read (${cause})`);
    }
  }
  return issues;
}

/** Why a Rollout does not count as Healthy with its current spec and workload, if it does not. */
function rolloutIssue(
  { metadata, spec, status }: Rollout,
  workload: KubeObject | undefined,
): string | undefined {
  if (status?.observedGeneration !== String(metadata.generation))
    return `has not seen its generation ${metadata.generation}`;
  if (spec.workloadRef) {
    const name = `${spec.workloadRef.kind} ${spec.workloadRef.name}`;
    if (workload === undefined) return `refers to ${name}, which does not exist`;
    const generation = String(workload.metadata.generation ?? 0);
    if (status.workloadObservedGeneration !== generation)
      return `has not seen generation ${generation} of ${name}`;
  }
  return status.phase === "Healthy" ? undefined : `is ${status.phase || "Progressing"}`;
}

async function issuesIn(
  namespace: string,
  resources: readonly ApplicationResource[],
  application: Application,
  reader: KubeClient,
): Promise<string[]> {
  const rollouts = await reader.list(Rollout, { namespace }).catch((error: unknown) => {
    if (isNotFound(error)) return [];
    throw error;
  });
  const isListed = (kind: string | undefined, name: string | undefined): boolean =>
    resources.some((each) => each.kind === kind && each.name === name);
  // Another destination may or may not be this cluster, where an object of the same name can be somebody else's.
  const isCertain = isInArgoCdCluster(application);

  const issues = resources
    .filter(({ kind }) => isCertain && kind === Rollout.kind)
    .filter(({ name }) => !rollouts.some(({ metadata }) => metadata.name === name))
    .map(({ name }) => `Rollout ${namespace}/${name} does not exist`);
  for (const rollout of rollouts) {
    const { metadata, spec } = rollout;
    const { kind, name = "" } = spec.workloadRef ?? {};
    if (!isListed(Rollout.kind, metadata.name) && !isListed(kind, name)) continue;
    if (ignoresHealth(rollout)) continue;
    const workloadKind = ROLLOUT_SOURCES.find((each) => each !== Rollout && each.kind === kind);
    const workload = workloadKind && (await reader.get(workloadKind, { namespace, name }));
    if (!isCertain && ![rollout, workload].some((each) => each && isTrackedBy(application, each))) continue;
    const lag = rolloutIssue(rollout, workload);
    if (lag) issues.push(`Rollout ${keyOf(metadata)} ${lag}`);
  }
  return issues;
}
