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
import { destinationClient, ignoresHealth, isDeployedBy, isInArgoCdCluster } from "./destination.ts";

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
  const listed = (kind?: string, name?: string): ApplicationResource | undefined =>
    resources.find((each) => each.kind === kind && each.name === name);
  const isOwn = (resource?: ApplicationResource, object?: KubeObject): boolean =>
    resource !== undefined && object !== undefined && isDeployedBy(application, resource, object);

  const issues: string[] = [];
  // Another destination may be another cluster. A resource with no status is one that Argo CD is told to skip.
  const certain = isInArgoCdCluster(application) ? resources : [];
  const expected = new Set(certain.filter(({ kind, status }) => kind === Rollout.kind && status));
  for (const rollout of rollouts) {
    const { kind, name = "" } = rollout.spec.workloadRef ?? {};
    const [asRollout, asWorkload] = [listed(Rollout.kind, rollout.metadata.name), listed(kind, name)];
    if (!asRollout && !asWorkload) continue;
    const workloadKind = ROLLOUT_SOURCES.find((each) => each !== Rollout && each.kind === kind);
    const workload = workloadKind && (await reader.get(workloadKind, { namespace, name }));
    if (!isOwn(asRollout, rollout) && !isOwn(asWorkload, workload)) continue;
    if (asRollout) expected.delete(asRollout);
    const lag = ignoresHealth(rollout) ? undefined : rolloutIssue(rollout, workload);
    if (lag) issues.push(`Rollout ${keyOf(rollout.metadata)} ${lag}`);
  }
  const missing = [...expected].map(
    ({ name, status }) =>
      `Rollout ${namespace}/${name} ${status === "Synced" ? "does not exist" : "has not been deployed"}`,
  );
  return [...missing, ...issues];
}
