// Which revision is the stable one, when the status no longer says or its ReplicaSet is gone.
import {
  controllerOf,
  isPodActive,
  POD_HASH_LABEL,
  type Pod,
  isPodReady,
  type ReplicaSet,
  type Rollout,
} from "@slipway/resources";
import type { Observed } from "../observed.ts";
import { blueGreenOf, canaryOf, replicasOf } from "../spec.ts";
import { ownSetsIn } from "./ownership.ts";
import { createdAt, hashOf, type Revision, revisionNumberOf } from "./revision.ts";

/**
 * The revision that the status names, or else the one that the ReplicaSets show to have been stable last.
 * Undefined when there is nothing to go back to, as on a first deploy.
 */
export function findStable(
  rollout: Rollout,
  latest: Revision | undefined,
  rest: readonly Revision[],
  { services, strayPods }: Pick<Observed, "services" | "strayPods">,
): Revision | undefined {
  const { stableRS } = rollout.status ?? {};
  const revisions = [...(latest ? [latest] : []), ...rest].filter(({ hash }) => hash !== "");
  const marked = revisions
    .filter(({ stableAs }) => stableAs !== undefined)
    .toSorted((a, b) => (b.stableAs ?? 0) - (a.stableAs ?? 0));
  if (stableRS) return revisions.find(({ hash }) => hash === stableRS) ?? marked.find(({ size }) => size > 0);
  const hasStrays = strayPods.some((pod) => !revisions.some(({ hash }) => hash === hashOf(pod)));
  if (hasStrays) return marked.find(({ size }) => size > 0);
  if (marked.length > 0) return marked[0];

  // Another controller's sets lack the stable-revision annotation. An old set that still has pods is taken to be
  // serving.
  const serviceName = blueGreenOf(rollout)?.activeService ?? canaryOf(rollout)?.stableService;
  const selected = services.find(({ metadata }) => metadata.name === serviceName)?.spec.selector?.[
    POD_HASH_LABEL
  ];
  const isSupersededTrial = (revision: Revision): boolean =>
    latest !== undefined && latest.hash === selected && createdAt(revision) > createdAt(latest);
  return revisions
    .filter((each) => each !== latest && each.size > 0 && each.deadline === undefined)
    .filter((each) => !isSupersededTrial(each))
    .toSorted((a, b) => Number(b.hash === selected) - Number(a.hash === selected) || a.number - b.number)[0];
}

/** Whether pods may run that have lost their set. A first deploy looks for them before it makes any pods of its own. */
export function mayHaveStrays(observed: Pick<Observed, "rollout" | "replicaSets">): boolean {
  const { stableRS, currentPodHash } = observed.rollout.status ?? {};
  const sets = ownSetsIn(observed);
  if (stableRS) return !sets.some((set) => hashOf(set) === stableRS);
  const isFirstDeploy = (set: ReplicaSet): boolean =>
    hashOf(set) === currentPodHash && revisionNumberOf(set) === 1 && set.spec.replicas > 0;
  return sets.length > 1 || !sets.every(isFirstDeploy);
}

/** The active pods of the stable revision or, if the status names none, the orphaned pods of any revision. */
export function strayAmong(pods: readonly Pod[], { status }: Rollout): Pod[] {
  return pods
    .filter(isPodActive)
    .filter((pod) =>
      status?.stableRS
        ? hashOf(pod) === status.stableRS
        : hashOf(pod) !== "" && controllerOf(pod) === undefined,
    );
}

/**
 * A placeholder for a stable revision whose pods have outlived their ReplicaSet. It has the size that the Rollout
 * wants, so that no plan waits for it to be resized. It must never be written.
 */
export function lostStable(rollout: Rollout, latest: Revision, strays: readonly Pod[]): Revision | undefined {
  const hash = strays.map(hashOf).find((each) => each !== latest.hash);
  if (hash === undefined) return undefined;
  const pods = strays.filter((pod) => hashOf(pod) === hash);
  const [replicas, ready] = [replicasOf(rollout), pods.filter(isPodReady).length];
  const selector = { matchLabels: { ...latest.set.spec.selector.matchLabels, [POD_HASH_LABEL]: hash } };
  return {
    set: { ...latest.set, spec: { ...latest.set.spec, selector } },
    isLost: true,
    hash,
    number: 0,
    size: replicas,
    sizedFor: replicas,
    pods: pods.length,
    ready,
    available: ready,
    surge: { size: 0, pods: 0, ready: 0, available: 0 },
    activePods: pods,
    caughtUp: true,
    deadline: undefined,
    stableAs: undefined,
  };
}
