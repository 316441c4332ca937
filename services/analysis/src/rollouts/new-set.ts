// The plan for a template that has no ReplicaSet yet.
import { create } from "@slipway/cluster/writes";
import { ReplicaSet, REVISION_ANNOTATION } from "@slipway/resources";
import { invalid } from "./blocked/error.ts";
import { planBlocked } from "./blocked/plan.ts";
import { normal, type Observed, type Plan } from "./observed.ts";
import { draftSet } from "./sets/create.ts";
import { statusWrite } from "./status/write.ts";
import type { CompleteRollout } from "./workload.ts";

export function createLatestSet(
  rollout: CompleteRollout,
  sets: readonly ReplicaSet[],
  observed: Observed,
  now: number,
): Plan {
  const draft = draftSet(rollout, sets);
  const { name, annotations } = draft.metadata;
  const rejection = observed.rejections.find(
    (each) => (each.reason === "taken" ? each.occupant.kind : each.kind) === ReplicaSet.kind,
  );
  const status = rollout.status ?? {};

  switch (rejection?.reason) {
    case undefined: {
      const event = normal(
        "NewReplicaSetCreated",
        `Created ReplicaSet ${name} (revision ${annotations?.[REVISION_ANNOTATION]})`,
      );
      return { effects: [{ action: create(ReplicaSet, draft), events: [event] }] };
    }
    case "taken":
      return {
        effects: statusWrite(rollout, { ...status, collisionCount: (status.collisionCount ?? 0) + 1 }),
      };
    case "invalid": {
      // A ReplicaSet has its template and selector under the same paths as a Rollout.
      const [cause] = rejection.causes;
      const error = cause?.field ? `${cause.field}: ${cause.message}` : `spec.template: ${rejection.message}`;
      return planBlocked(observed, invalid(error), now);
    }
    case "denied": {
      const message = `Failed to create new replica set "${name}": ${rejection.message}`;
      return planBlocked(observed, { reason: "ReplicaSetCreateError", message, isPolled: true }, now);
    }
  }
}
