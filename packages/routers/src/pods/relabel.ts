// Chooses the pods to enable and disable, so that a Service never drops below its final number of ready endpoints.
import { isPodWarm, type Pod, TRAFFIC_LABEL } from "@slipway/resources";
import type { Endpoints } from "./endpoints.ts";

/** The live pods of one release, and how many of them are to serve. */
export interface PodTarget {
  readonly pods: readonly Pod[];
  readonly target: number;
}

export interface Relabelling {
  /** To be written first. */
  readonly enable: readonly Pod[];
  /** Leaves out the pods whose replacements are not in the endpoints yet. */
  readonly disable: readonly Pod[];
}

export function isEnabled({ metadata }: Pod): boolean {
  return metadata.labels?.[TRAFFIC_LABEL] === "enabled";
}

/** Disabled or unlabelled. A pod whose label has any other value is left alone. */
export function isIdle({ metadata }: Pod): boolean {
  return (metadata.labels?.[TRAFFIC_LABEL] ?? "disabled") === "disabled";
}

export function relabel(podTargets: readonly PodTarget[], endpoints: Endpoints): Relabelling {
  const isServing = (pod: Pod): boolean => isEnabled(pod) && endpoints.isReady(pod) === true;
  const pods = podTargets.flatMap((podTarget) => podTarget.pods.toSorted(byName));
  const chosen = new Set(podTargets.flatMap((podTarget) => choose(podTarget, isServing)));
  const surplus = pods.filter((pod) => isEnabled(pod) && !chosen.has(pod));

  const floor = [...chosen].filter((pod) => isServing(pod) || isPodWarm(pod)).length;
  const hasNoReplacement = floor === 0 && podTargets.some(({ target }) => target > 0);
  const spare = hasNoReplacement ? 0 : Math.max(pods.filter(isServing).length - floor, 0);
  const held = new Set(surplus.filter(isServing).slice(spare));
  return {
    enable: pods.filter((pod) => chosen.has(pod) && !isEnabled(pod)),
    disable: surplus.filter((pod) => !held.has(pod)),
  };
}

/** Prefers serving pods, then those that could serve. Names break ties, so that every pass chooses the same pods. */
function choose({ pods, target }: PodTarget, isServing: (pod: Pod) => boolean): Pod[] {
  const rank = (pod: Pod): number => (isServing(pod) ? 0 : (isPodWarm(pod) ? 1 : 3) + Number(isIdle(pod)));
  return pods
    .filter((pod) => isEnabled(pod) || isIdle(pod))
    .toSorted((a, b) => rank(a) - rank(b) || (isEnabled(a) ? byName(b, a) : byName(a, b)))
    .slice(0, target);
}

/** Bytewise, so `a-10` comes before `a-2`. */
export function byName({ metadata: a }: Pod, { metadata: b }: Pod): number {
  return a.name < b.name ? -1 : Number(a.name > b.name);
}
