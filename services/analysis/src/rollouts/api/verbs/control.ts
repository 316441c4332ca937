// The verbs that pause, resume, abort, retry and restart.
import { timestamp } from "@slipway/resources";
import { isFullyPromoted, type Subject, unobservedChange } from "../subject.ts";
import { type Decision, doing, nothing, specPatch, statusPatch } from "./decision.ts";
import { requireCurrentStatus } from "./preconditions.ts";

export function abort(subject: Subject): Decision {
  const { rollout } = subject;
  const { abort: isAborted, promoteFull } = rollout.status ?? {};
  if (!isFullyPromoted(rollout) && (!isAborted || promoteFull)) {
    // A full promotion overrules an abort, so one that is under way is taken back.
    const request = statusPatch(rollout, { abort: true, ...(promoteFull && { promoteFull: false }) });
    const change = unobservedChange(subject);
    const caveat =
      change === undefined ? "" : `, but ${change} has not been seen yet and may start a new update`;
    return doing(`aborted, going back to the stable revision${caveat}`, request);
  }
  requireCurrentStatus(subject);
  return nothing(isAborted ? "the update is already aborted" : "there is no update in progress");
}

export function retry({ rollout }: Subject): Decision {
  return rollout.status?.abort
    ? doing("retrying the update from its start", statusPatch(rollout, { abort: false }))
    : nothing("there is no aborted update");
}

export function pause({ rollout }: Subject): Decision {
  return rollout.spec.paused
    ? nothing("it is already paused")
    : doing("paused", specPatch(rollout, { paused: true }));
}

export function restart({ rollout }: Subject, at: number): Decision {
  const restartAt = timestamp(at);
  return rollout.spec.restartAt === restartAt
    ? nothing(`a restart at ${restartAt} is already requested`)
    : doing(`restarting its pods from ${restartAt}`, specPatch(rollout, { restartAt }));
}
