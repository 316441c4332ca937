// A Rollout as the API shows it: a pure function of the objects that make it up.
import type * as api from "@slipway/api/analysis";
import {
  type AnalysisRun,
  byAge,
  type Experiment,
  isControlledBy,
  type KubeObject,
  type Pod,
  type ReplicaSet,
  type Rollout,
} from "@slipway/resources";
import { deadlineOf, hashOf, revisionNumberOf } from "../../sets/revision.ts";
import { blueGreenOf, stepsOf } from "../../spec.ts";
import { waiverOf } from "../../waivers.ts";
import { podViews } from "./pods.ts";
import { releaseOf } from "./release.ts";
import { experimentViews, runViews } from "./runs.ts";
import { stepView } from "./steps.ts";
import { type SummaryInput, summaryOf } from "./summary.ts";

export interface RolloutTree extends SummaryInput {
  readonly experiments: readonly Experiment[];
  /** The Rollout's own, and those of its Experiments. */
  readonly runs: readonly AnalysisRun[];
}

export function viewOf(tree: RolloutTree): api.Rollout {
  return {
    ...summaryOf(tree),
    release: releaseOf(tree),
    steps: stepsOf(tree.rollout).map((step, index) => ({
      ...stepView(step),
      waiver: waiverOf(tree.rollout.status ?? {}, index) ?? "",
    })),
    revisions: tree.replicaSets
      .toSorted((a, b) => revisionNumberOf(b) - revisionNumberOf(a) || byAge(b, a))
      .map((set) => revisionView(set, tree)),
  };
}

function revisionView(set: ReplicaSet, { rollout, pods, runs, experiments }: RolloutTree): api.Revision {
  const hash = hashOf(set);
  const isOfRevision = (object: KubeObject): boolean =>
    isControlledBy(object, rollout) && hashOf(object) === hash;
  return {
    ...setView(set, pods),
    roles: rolesOf(hash, rollout),
    analysisRuns: runViews(runs.filter(isOfRevision)),
    experiments: experimentViews(experiments.filter(isOfRevision), runs),
  };
}

/** A ReplicaSet, without what only a Rollout's has. */
export function setView(set: ReplicaSet, pods: readonly Pod[]): api.Revision {
  const deadline = deadlineOf(set);
  return {
    number: revisionNumberOf(set),
    replicaSet: set.metadata.name,
    podTemplateHash: hashOf(set),
    roles: [],
    images: [...new Set(set.spec.template.spec?.containers.flatMap(({ image }) => image ?? []))],
    desired: set.spec.replicas,
    available: set.status?.availableReplicas ?? 0,
    pods: podViews(pods.filter((pod) => isControlledBy(pod, set))),
    analysisRuns: [],
    experiments: [],
    createdAt: new Date(set.metadata.creationTimestamp),
    scaleDownAt: deadline === undefined ? undefined : new Date(deadline),
  };
}

function rolesOf(hash: string, rollout: Rollout): string[] {
  const { stableRS, currentPodHash, blueGreen } = rollout.status ?? {};
  const [isStable, isLatest] = [hash === stableRS, hash === currentPodHash];
  const isActive = hash === blueGreen?.activeSelector;
  const roles = blueGreenOf(rollout)
    ? { stable: isStable, active: isActive, preview: isLatest && !isActive }
    : { stable: isStable, canary: isLatest && !isStable };
  return Object.entries(roles).flatMap(([role, holds]) => (holds ? [role] : []));
}
