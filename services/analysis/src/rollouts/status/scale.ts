// What `/scale` reports, and so what an autoscaler computes from.
import { formatSelector, type LabelSelector, POD_HASH_LABEL, type RolloutStatus } from "@slipway/resources";
import { servingRevisions } from "../sets/serving.ts";
import { isRouted } from "../spec.ts";
import { isPromoted, revisionsOf, type Update } from "../update.ts";

export function scaleStatusOf(update: Update): RolloutStatus {
  return { HPAReplicas: reportedReplicas(update), selector: formatSelector(measuredPods(update)) };
}

/**
 * While an Object or External metric is near its AverageValue target, an autoscaler copies this count to `replicas`.
 * So the pods that an update adds or takes away for a while must not show in it.
 */
function reportedReplicas(update: Update): number {
  const pods = servingRevisions(update).reduce((sum, revision) => sum + revision.pods, 0);
  return isPromoted(update) ? Math.min(pods, update.replicas) : update.replicas;
}

/**
 * For a metric of pods, an autoscaler in effect divides the selected pods' total by its target. So the selector must
 * take in every pod that has a share of the load, and no idle one, whose resting usage would count as load.
 */
function measuredPods(update: Update): LabelSelector {
  const { rollout, status } = update;
  const { selector = {} } = rollout.spec;
  const serving = servingRevisions(update);
  const active = serving.find(({ hash }) => hash === status.blueGreen?.activeSelector);
  if (active !== undefined) return active.set.spec.selector;

  const hasIdlePods =
    revisionsOf(update).some((revision) => revision.size > 0 && !serving.includes(revision)) ||
    (isRouted(rollout) && Boolean(status.canary?.currentExperiment));
  if (!hasIdlePods) return selector;
  const experiments = status.canary?.weights?.additional ?? [];
  const values = [
    ...serving.map(({ hash }) => hash),
    ...experiments.flatMap(({ podTemplateHash }) => podTemplateHash ?? []),
  ];
  return {
    ...selector,
    matchExpressions: [...(selector.matchExpressions ?? []), { key: POD_HASH_LABEL, operator: "In", values }],
  };
}
