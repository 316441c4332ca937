import { causeSuffix, type Explanation } from "@slipway/api/explain";
import { type Application, type ApplicationResource, keyOf, Rollout } from "@slipway/resources";
import { isBehindItsSync, isSyncing, outOfSync } from "../../clients/argo-cd/report.ts";

export function explainApplication(application: Application): Explanation {
  const { health, operationState: operation, conditions = [], resources = [] } = application.status ?? {};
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

  const error = conditions.find(({ type }) => type.endsWith("Error"));
  if (error) return { state: "Stuck", message: `has a ${error.type}: ${error.message}`, remedies };
  if (isSyncing(application))
    return { state: "Moving", message: `is syncing${causeSuffix(operation?.message)}`, next };
  if (operation?.phase === "Failed" || operation?.phase === "Error")
    return { state: "Stuck", message: `failed to sync${causeSuffix(operation.message)}`, remedies, next };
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
    message: `is ${state}${causeSuffix(culprit ? describe(culprit) : health?.message)}`,
    remedies: next.length > 0 ? [] : remedies,
    next,
  };
}

function describe({ kind, name, health }: ApplicationResource): string {
  return `${kind} ${name} is ${health?.status}${health?.message ? ` (${health.message})` : ""}`;
}
