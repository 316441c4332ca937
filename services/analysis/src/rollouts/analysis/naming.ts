import type { KubeObject, Rollout } from "@slipway/resources";

export interface NameChoice<T> {
  readonly name: string;
  /** Absent when the object is yet to be created. */
  readonly existing?: T;
}

/**
 * The first of `base`, `base.1`, `base.2` and so on that is free, or that holds what was about to be created.
 * The latter is what a pass leaves behind when it fails between creating an object and recording it.
 */
export function firstUsableName<T extends KubeObject>(
  base: string,
  separator: string,
  known: readonly T[],
  isReusable: (existing: T) => boolean,
): NameChoice<T> {
  for (let collisions = 0; ; collisions++) {
    const name = collisions === 0 ? base : `${base}${separator}${collisions}`;
    const existing = known.find(({ metadata }) => metadata.name === name);
    if (existing === undefined) return { name };
    if (isReusable(existing)) return { name, existing };
  }
}

const PLANNED_FROM = "slipway/planned-from";

/**
 * A create has no resourceVersion precondition, so a run or Experiment is annotated with the version it was planned
 * from.
 */
export function plannedFrom({ metadata }: Rollout): Record<string, string> {
  return { [PLANNED_FROM]: metadata.resourceVersion };
}

/**
 * Whether the Rollout is unchanged since this object was created for it. If so, the object belongs to the current
 * attempt, and its result counts even if it has already finished.
 */
export function isUnrecorded({ metadata }: KubeObject, rollout: Rollout): boolean {
  return metadata.annotations?.[PLANNED_FROM] === rollout.metadata.resourceVersion;
}
