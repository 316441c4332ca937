import { evenIfSetAside, type Reader } from "@slipway/cluster";
import { namespaceOf, Rollout } from "@slipway/resources";
import type { Workload } from "../observed.ts";
import { stepsOf } from "../spec.ts";
import { conditionOf } from "../status/conditions.ts";
import { isPaused, isRetrying } from "../update.ts";
import { workloadKindOf } from "../workload.ts";
import { noSuchRollout, type RolloutRef } from "./requests.ts";

/** A Rollout, with the target of its `workloadRef` if that exists. */
export interface Subject {
  readonly rollout: Rollout;
  readonly workload?: Workload | undefined;
}

type Getter = Pick<Reader, "get">;

export async function readSubject(ref: RolloutRef, reader: Getter): Promise<Subject> {
  const rollout = await evenIfSetAside(reader.get(Rollout, ref));
  if (rollout === undefined) throw noSuchRollout(ref);
  return subjectOf(rollout, reader);
}

export async function subjectOf(rollout: Rollout, reader: Getter): Promise<Subject> {
  const { workloadRef } = rollout.spec;
  const kind = workloadKindOf(workloadRef);
  const ref = { namespace: namespaceOf(rollout), name: workloadRef?.name ?? "" };
  return { rollout, workload: kind && (await reader.get(kind, ref)) };
}

/** Names the change of spec that the status does not reflect yet, if there is one. */
export function unobservedChange({ rollout, workload }: Subject): string | undefined {
  const { observedGeneration, workloadObservedGeneration } = rollout.status ?? {};
  if (observedGeneration !== String(rollout.metadata.generation)) return "the latest change";
  if (workload === undefined || isInvalid(rollout)) return undefined;
  return workloadObservedGeneration === String(workload.metadata.generation ?? 0)
    ? undefined
    : `the latest change to ${workload.kind} "${workload.metadata.name}"`;
}

/** Names whatever the controller has yet to act on: a change of spec, or a request stored in the status. */
export function pendingChange(subject: Subject): string | undefined {
  return (
    unobservedChange(subject) ?? (isInvalid(subject.rollout) ? undefined : storedRequest(subject.rollout))
  );
}

function storedRequest(rollout: Rollout): string | undefined {
  const status = rollout.status ?? {};
  const hasStepsLeft = (status.currentStepIndex ?? 0) < stepsOf(rollout).length;
  if (status.promoteFull && (status.abort || isPaused(status) || hasStepsLeft)) return "the full promotion";
  if (status.abort && status.abortedAt === undefined) return "the abort";
  return isRetrying({ rollout }) ? "the retry" : undefined;
}

export function isFullyPromoted({ status }: Rollout): boolean {
  return Boolean(status?.stableRS) && status?.stableRS === status?.currentPodHash;
}

/** A user has removed the pause conditions, and the controller has yet to move on. */
export function isResuming({ status = {} }: Rollout): boolean {
  return status.controllerPause === true && !isPaused(status);
}

/** Only `observedGeneration` changes in an invalid Rollout's status, so a wait for anything else would never end. */
function isInvalid({ status = {} }: Rollout): boolean {
  return conditionOf(status, "InvalidSpec") !== undefined;
}
