// The plan for a template that has no ReplicaSet yet.
import { create } from "@slipway/cluster/writes";
import { isDeleting, type KubeObject, POD_HASH_LABEL, ReplicaSet } from "@slipway/resources";
import { type BlockingError, invalid } from "./blocked/error.ts";
import { planBlocked } from "./blocked/plan.ts";
import { normal, type Observed, type Plan } from "./observed.ts";
import { draftSet, nextRevisionNumber } from "./sets/create.ts";
import { startEvents } from "./start-events.ts";
import { statusWrite } from "./status/write.ts";
import type { CompleteRollout } from "./workload.ts";

export function createLatestSet(
  rollout: CompleteRollout,
  sets: readonly ReplicaSet[],
  observed: Observed,
  now: number,
): Plan {
  const draft = draftSet(rollout, sets);
  const { name, labels } = draft.metadata;
  const rejection = observed.rejections.find(
    (each) => (each.reason === "taken" ? each.occupant.kind : each.kind) === ReplicaSet.kind,
  );
  const status = rollout.status ?? {};

  switch (rejection?.reason) {
    case undefined: {
      const revision = { number: nextRevisionNumber(sets), hash: labels?.[POD_HASH_LABEL] ?? "" };
      const created = normal(
        "NewReplicaSetCreated",
        `Created ReplicaSet ${name} (revision ${revision.number})`,
      );
      return {
        effects: [{ action: create(ReplicaSet, draft), events: startEvents(rollout, revision, created) }],
      };
    }
    case "taken": {
      // A collision changes the template's hash for good, and the pods that are left behind keep the old one.
      if (leavesPodsBehind(rejection.occupant))
        return planBlocked(observed, createError(name, "a ReplicaSet of that name is being deleted"), now);
      const collisionCount = (status.collisionCount ?? 0) + 1;
      return { effects: statusWrite(rollout, { ...status, collisionCount }) };
    }
    case "invalid": {
      // A ReplicaSet has its template and selector under the same paths as a Rollout.
      const [cause] = rejection.causes;
      const error = cause?.field ? `${cause.field}: ${cause.message}` : `spec.template: ${rejection.message}`;
      return planBlocked(observed, invalid(error), now);
    }
    case "denied":
      return planBlocked(observed, createError(name, rejection.message), now);
  }
}

/** A deletion in the foreground ends the set's pods first. Under any other finalizer they run on. */
function leavesPodsBehind(set: KubeObject): boolean {
  return isDeleting(set) && !set.metadata.finalizers?.includes("foregroundDeletion");
}

function createError(name: string | undefined, cause: string): BlockingError {
  const message = `Failed to create new replica set "${name}": ${cause}`;
  return { reason: "ReplicaSetCreateError", message, isPolled: true };
}
