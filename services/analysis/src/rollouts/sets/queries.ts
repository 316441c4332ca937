// Selectors that keep a live read small. Whatever is made for a revision carries its hash as a label.
import { controlledBy, type Query } from "@slipway/cluster";
import { type LabelSelector, type Pod, POD_HASH_LABEL, type ReplicaSet } from "@slipway/resources";
import { hashOf } from "./revision.ts";

export const ANY_REVISION: LabelSelector = {
  matchExpressions: [{ key: POD_HASH_LABEL, operator: "Exists" }],
};

/** Undefined if no hash is given. */
export function hashSelector(hashes: readonly (string | undefined)[]): LabelSelector | undefined {
  const values = [...new Set(hashes)].flatMap((hash) => hash || []);
  return values.length > 0
    ? { matchExpressions: [{ key: POD_HASH_LABEL, operator: "In", values }] }
    : undefined;
}

export function revisionsSelector(sets: readonly ReplicaSet[]): LabelSelector | undefined {
  return hashSelector(sets.map(hashOf));
}

export function podsOf(sets: readonly ReplicaSet[]): Query<Pod> {
  const hashes = sets.map(({ spec }) => spec.selector?.matchLabels?.[POD_HASH_LABEL]);
  return { ...controlledBy(...sets), selector: hashes.every(Boolean) ? hashSelector(hashes) : undefined };
}
