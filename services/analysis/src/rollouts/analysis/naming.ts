import type { KubeObject, Rollout } from "@slipway/resources";
import { objectName } from "@slipway/resources/generated-names";
import type { Update } from "../update.ts";

export interface NameChoice<T> {
  readonly name: string;
  /** Absent when the object is yet to be created. */
  readonly existing?: T;
}

/**
 * The first of `ROLLOUT-HASH-REVISION` and `suffix`, then that with `.1`, `.2` and so on, that is free, or that holds
 * what was about to be created. The latter is what a pass leaves behind when it fails between creating an object and
 * recording it.
 */
export function firstUsableName<T extends KubeObject>(
  update: Update,
  suffix: string,
  separator: string,
  known: readonly T[],
  isReusable: (existing: T) => boolean,
): NameChoice<T> {
  for (let collisions = 0; ; collisions++) {
    const count = collisions === 0 ? "" : `${separator}${collisions}`;
    const name = objectName(update.rollout.metadata.name, revisionPart(update) + suffix + count);
    const existing = known.find(({ metadata }) => metadata.name === name);
    if (existing === undefined) return { name };
    if (isReusable(existing)) return { name, existing };
  }
}

/** An Experiment has its step's index only in its name. Undefined for one of another revision. */
export function stepIndexOf({ metadata: { name } }: KubeObject, update: Update): number | undefined {
  const [, index] = new RegExp(`${revisionPart(update)}-(\\d+)(?:-\\d+)?$`).exec(name) ?? [];
  return index === undefined ? undefined : Number(index);
}

function revisionPart({ latest }: Update): string {
  return `-${latest.hash}-${latest.number}`;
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
