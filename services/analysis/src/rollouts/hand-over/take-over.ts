// `workloadRef.scaleDown`: a Rollout takes a Deployment's place, and the two together never have fewer pods.
import { patch } from "@slipway/cluster/writes";
import { Deployment, Rollout, selects } from "@slipway/resources";
import { type Effect, normal, type Observed } from "../observed.ts";
import { servingRevisions } from "../sets/serving.ts";
import { conditionOf } from "../status/conditions.ts";
import { isAborted, type Update } from "../update.ts";
import {
  fullSizeOf,
  REPLACED_BY,
  replacedDeployment,
  REPLICAS_DEFAULTED,
  REPLICAS_TO_RESTORE,
  sizeOf,
} from "./record.ts";

/**
 * The scale subresource cannot be read while `spec.replicas` is unset, so a default is stored. A Rollout that replaces
 * a Deployment takes its size, even if the Deployment or `scaleDown` comes only later.
 */
export function defaultReplicas({ rollout, workload }: Observed): Effect["action"] | undefined {
  const { replicas, workloadRef } = rollout.spec;
  const isMarked = rollout.metadata.annotations?.[REPLICAS_DEFAULTED] !== undefined;
  if (replicas !== undefined && !isMarked) return undefined;

  const isOpen = (replicas ?? 1) === 1 && workloadRef !== undefined;
  const inherited =
    isOpen && workload && replacedDeployment(rollout) ? fullSizeOf(workload as Deployment) : 0;
  const staysOpen = isOpen && inherited === 0;
  if (staysOpen && replicas !== undefined) return undefined;
  return patch(Rollout, rollout, {
    ...(staysOpen !== isMarked && {
      metadata: { annotations: { [REPLICAS_DEFAULTED]: staysOpen ? "true" : null } },
    }),
    spec: { replicas: inherited || (replicas ?? 1) },
  });
}

export function takeOver(update: Update, workload: Observed["workload"]): Effect[] {
  const { rollout, mayAdvance } = update;
  if (workload === undefined || replacedDeployment(rollout) === undefined) return [];
  const deployment = workload as Deployment;
  const [size, full] = [sizeOf(deployment), fullSizeOf(deployment)];
  const replacer = deployment.metadata.annotations?.[REPLACED_BY];
  const wasReplaced = replacer === rollout.metadata.uid;
  // Two Rollouts, as there are while one is renamed, would undo each other's writes without end.
  if (replacer !== undefined && !wasReplaced) return [];
  const { replicas, isReplaced } = wantedOf(deployment, update, wasReplaced);
  const isChange = replicas !== size || isReplaced !== wasReplaced;
  if (full === 0 || !isChange || (replicas <= size && !mayAdvance)) return [];

  const annotations = {
    [REPLICAS_TO_RESTORE]: String(full),
    [REPLACED_BY]: isReplaced ? rollout.metadata.uid : null,
  };
  const message = `Scaled ${replicas > size ? "up" : "down"} Deployment ${deployment.metadata.name} from ${size} to ${replicas}`;
  return [
    {
      action: patch(Deployment, deployment, { metadata: { annotations }, spec: { replicas } }),
      events: replicas === size ? [] : [normal("ScalingDeployment", message)],
    },
  ];
}

/** Until it is replaced, the Deployment grows back for any pod that the Rollout loses. After that it only shrinks. */
function wantedOf(
  deployment: Deployment,
  update: Update,
  wasReplaced: boolean,
): { readonly replicas: number; readonly isReplaced: boolean } {
  const serving = standIns(deployment, update);
  const shortfall = Math.max(update.replicas - serving, 0);
  // The condition exists from the first time that it is true. A Rollout without pods has replaced nothing.
  const hasSucceeded = conditionOf(update.status, "Healthy") !== undefined && update.replicas > 0;
  if (wasReplaced || (hasSucceeded && shortfall === 0))
    return { replicas: Math.min(sizeOf(deployment), shortfall), isReplaced: true };

  const full = fullSizeOf(deployment);
  // The Rollout's size counts too, since another controller may have shrunk the Deployment for these same pods.
  const missing = Math.max(full - serving, shortfall);
  const isProgressive = update.rollout.spec.workloadRef?.scaleDown === "progressively";
  return { replicas: isProgressive ? Math.min(missing, full) : full, isReplaced: false };
}

/** How many available pods do the Deployment's work, and are going to stay. */
function standIns({ spec }: Deployment, update: Update): number {
  return servingRevisions(update)
    .filter((revision) => revision !== update.latest || !isAborted(update))
    .filter(({ set }) => selects(spec.selector, set.spec.template.metadata?.labels))
    .reduce((sum, { available, size }) => sum + Math.min(available, size, update.replicas), 0);
}
