// Checks that a verb acts on what its caller saw.
import { failedPrecondition } from "@slipway/api/errors";
import type { Reader } from "@slipway/cluster";
import { isControlledBy } from "@slipway/resources";
import { observeSets } from "../../observe.ts";
import { findLatestSet, hashOf, revisionNumberOf } from "../../sets/revision.ts";
import { stepsOf } from "../../spec.ts";
import { withWorkload } from "../../workload.ts";
import { type Subject, unobservedChange } from "../subject.ts";

/** A status that lags describes another update than the one that the caller means. */
export function requireCurrentStatus(subject: Subject): void {
  const change = unobservedChange(subject);
  if (change !== undefined) throw failedPrecondition(`its controller has not seen ${change} yet; try again`);
}

export async function requireRevision(subject: Subject, expected: number, live: Reader): Promise<void> {
  const { rollout, workload } = subject;
  const current = revisionNumberOf(rollout);
  if (current !== expected)
    throw failedPrecondition(`it is at revision ${current}, not revision ${expected}`);
  if (unobservedChange(subject) === undefined) return;

  // Only the pod template counts. An autoscaler's change of `replicas` must not hold up an abort.
  const { template = {} } = withWorkload(rollout, workload).spec;
  const { replicaSets } = await observeSets(rollout, live);
  const latest = findLatestSet(
    replicaSets.filter((set) => isControlledBy(set, rollout)),
    rollout,
    template,
  );
  if (latest === undefined || hashOf(latest) !== rollout.status?.currentPodHash)
    throw failedPrecondition(
      `its pod template has changed, and its controller has not caught up; revision ${expected} may no longer be current`,
    );
}

export function requireStep({ rollout }: Subject, expected: number): void {
  const { length } = stepsOf(rollout);
  const current = Math.min(rollout.status?.currentStepIndex ?? 0, length);
  if (current === expected) return;
  const place = current < length ? `is at step ${current + 1} of ${length}` : "has no step left";
  throw failedPrecondition(`it is not at step ${expected + 1}: it ${place}`);
}
