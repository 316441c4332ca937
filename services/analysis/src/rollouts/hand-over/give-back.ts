// Gives a Deployment its replicas back once no Rollout asks to have it scaled down. It starts from the Deployment, so
// it needs no finalizer, and makes up for a deletion that happened while Slipway was down.
import { patch, type Write, write } from "@slipway/cluster/writes";
import { Deployment, isDeleting, keyOf, namespaceOf, refOf, Rollout } from "@slipway/resources";
import type { Effect, Plan, Reconciler } from "@slipway/runtime";
import type { AnalysisContext } from "../../service/context.ts";
import { normal } from "../observed.ts";
import {
  fullSizeOf,
  isScaledDown,
  REPLACED_BY,
  replacedDeployment,
  REPLICAS_TO_RESTORE,
  sizeOf,
} from "./record.ts";

interface Observed {
  readonly deployment: Deployment;
  /** Those of its namespace. */
  readonly rollouts: readonly Rollout[];
}

interface GiveBack extends Effect {
  readonly action: Write;
}

export function planGiveBack({ deployment, rollouts }: Observed): Plan<GiveBack> {
  if (!isScaledDown(deployment) || isDeleting(deployment)) return { effects: [] };
  const asking = rollouts.filter(
    (rollout) => !isDeleting(rollout) && replacedDeployment(rollout) === deployment.metadata.name,
  );
  const effects = asking.length === 0 ? [restore(deployment)] : passOn(deployment, asking);
  // A Rollout that seems to be gone may only be missing from the cache.
  return { effects, irreversible: effects.length > 0 };
}

/** Once the Rollout that replaced the Deployment has left, another one may start its own hand-over. */
function passOn(deployment: Deployment, asking: readonly Rollout[]): GiveBack[] {
  const replacer = deployment.metadata.annotations?.[REPLACED_BY];
  if (replacer === undefined || asking.some(({ metadata }) => metadata.uid === replacer)) return [];
  return [{ action: patch(Deployment, deployment, { metadata: { annotations: { [REPLACED_BY]: null } } }) }];
}

function restore(deployment: Deployment): GiveBack {
  const [size, replicas] = [sizeOf(deployment), fullSizeOf(deployment)];
  const annotations = { [REPLICAS_TO_RESTORE]: null, [REPLACED_BY]: null };
  const message = `Scaled up from ${size} to ${replicas}, because no Rollout replaces this Deployment any more`;
  return {
    action: patch(Deployment, deployment, { metadata: { annotations }, spec: { replicas } }),
    events: size === replicas ? [] : [normal("ReplicasRestored", message)],
  };
}

export function giveBackReconciler({ cluster }: AnalysisContext): Reconciler<Observed, GiveBack> {
  return {
    kind: Deployment,
    dependsOn: [Deployment, Rollout],
    whileStale: "hold",
    concurrency: 4,
    wakesOn: ({ object }) => isScaledDown(object as Deployment),
    watch(wake) {
      cluster.onChange(Rollout, ({ before, after }) => {
        const name = before && replacedDeployment(before);
        if (name && (after === undefined || isDeleting(after) || replacedDeployment(after) !== name))
          wake(keyOf({ namespace: namespaceOf(before), name }));
      });
    },
    async observe({ key, reader }) {
      // Reading a Deployment goes to the API server for its template, and nearly all are none of Slipway's business.
      const cached = cluster.peekAt(Deployment, refOf(key));
      const deployment =
        cached && isScaledDown(cached) ? await reader.get(Deployment, refOf(key)) : undefined;
      return (
        deployment && {
          deployment,
          rollouts: await reader.list(Rollout, { namespace: namespaceOf(deployment) }),
        }
      );
    },
    plan: planGiveBack,
    async apply({ action }, _observed, { signal }) {
      await write(action, cluster, signal);
    },
    subjectOf: ({ deployment }) => deployment,
  };
}
