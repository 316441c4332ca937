import { causeSuffix, type Explanation } from "@slipway/api/explain";
import { type Application, type ApplicationResource, keyOf, Rollout } from "@slipway/resources";
import {
  isBehindItsSync,
  isSyncing,
  outOfSync,
  syncFailure,
  syncMessage,
} from "../../clients/argo-cd/report.ts";

/** `resources` are the Application's, with the health that Slipway could add. */
export function explainApplication(
  application: Application,
  resources: readonly ApplicationResource[],
): Explanation {
  const { health, conditions = [] } = application.status ?? {};
  const unhealthy = resources.filter((each) => (each.health?.status ?? "Healthy") !== "Healthy");
  const next = unhealthy
    .filter(({ group, kind }) => group === Rollout.group && kind === Rollout.kind)
    .map(({ namespace = "", name = "" }) => ({ kind: Rollout.kind, namespace, name }));
  const key = keyOf(application.metadata);
  const remedies = [
    {
      command: `argocd app get ${key}`,
      effect: "see its resources",
    },
  ];

  const failure = syncFailure(application);
  // After a failed sync, a SyncError only repeats a part of that failure.
  const error = conditions.find(({ type }) => type.endsWith("Error") && !(failure && type === "SyncError"));
  if (error) return { state: "Stuck", message: `has a ${error.type}: ${error.message}`, remedies };
  if (isSyncing(application))
    return { state: "Moving", message: `is syncing${causeSuffix(syncMessage(application))}`, next };
  if (failure) return { state: "Stuck", message: failure, remedies, next };
  if (isBehindItsSync(application.status))
    return { state: "Moving", message: "has not been assessed since its last sync", next };

  const state = health?.status || "Unknown";
  if (state === "Healthy") {
    const unsynced = outOfSync(application);
    if (unsynced === undefined) return { state: "Settled", message: "is Healthy and Synced" };
    const diff = { command: `argocd app diff ${key}`, effect: "see what differs" };
    return { state: "Waiting", message: unsynced, remedies: [diff] };
  }
  const culprit = unhealthy.find((each) => each.health?.status === state) ?? unhealthy[0];
  return {
    state: state === "Progressing" ? "Moving" : state === "Suspended" ? "Waiting" : "Stuck",
    message: `is ${state}${causeSuffix(culprit ? describe(culprit, application) : health?.message)}`,
    remedies: next.length > 0 ? [] : remedies,
    next,
  };
}

/** A message that Slipway read from the resource itself is left out, since the caller may have no right to that. */
function describe(resource: ApplicationResource, { status }: Application): string {
  const { kind, name, health } = resource;
  const message = status?.resources?.includes(resource) ? health?.message : undefined;
  return `${kind} ${name} is ${health?.status}${message ? ` (${message})` : ""}`;
}
