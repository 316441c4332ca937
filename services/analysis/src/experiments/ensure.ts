import { create, patch } from "@slipway/cluster/writes";
import {
  controllerOf,
  type Draft,
  Experiment,
  type ExperimentTemplate,
  isDeleting,
  ReplicaSet,
  SCALE_DOWN_DEADLINE_ANNOTATION,
  Service,
} from "@slipway/resources";
import { childFor, replicaSetDraft, serviceDraft, sizeOf } from "./children.ts";
import { type Effect, type Observed, obstacleTo } from "./model.ts";
import { normal, scaled } from "./events.ts";

/** How a template comes by its ReplicaSet or its Service. */
export interface Supply {
  readonly effects: readonly Effect[];
  /** Why it never will. */
  readonly error?: string;
}

export interface SetSupply extends Supply {
  readonly set: Draft<ReplicaSet>;
  readonly collisionCount: number | undefined;
}

export interface ServiceSupply extends Supply {
  readonly serviceName?: string;
  readonly waitingFor?: string;
}

export function supplySet(
  template: ExperimentTemplate,
  collisionCount: number | undefined,
  observed: Observed,
): SetSupply {
  const existing = childFor(template.name, observed.sets);
  if (existing !== undefined)
    return { set: existing, collisionCount, effects: keepAtSize(existing, sizeOf(template)) };

  const set = replicaSetDraft(observed.experiment, template, collisionCount);
  const { name } = set.metadata;
  const obstacle = obstacleTo(ReplicaSet, name, observed);
  if (obstacle === undefined) {
    const notices = [
      normal("NewReplicaSetCreated", `Created ReplicaSet ${name} with size ${set.spec.replicas}`),
    ];
    return { set, collisionCount, effects: [{ write: create(ReplicaSet, set), notices }] };
  }
  if ("occupant" in obstacle) return supplySet(template, (collisionCount ?? 0) + 1, observed);
  const error = `Failed to create ReplicaSet for template '${template.name}': ${obstacle.objection}`;
  return { set, collisionCount, effects: [], error };
}

export function supplyService(
  template: ExperimentTemplate,
  set: Draft<ReplicaSet>,
  observed: Observed,
): ServiceSupply {
  if (template.service === undefined) return { effects: [] };
  const existing = childFor(template.name, observed.services);
  if (existing !== undefined) return { serviceName: existing.metadata.name, effects: [] };

  const service = serviceDraft(observed.experiment, template, set);
  const { name } = service.metadata;
  const obstacle = obstacleTo(Service, name, observed);
  if (obstacle === undefined) return { serviceName: name, effects: [{ write: create(Service, service) }] };

  const failure = `Failed to create Service ${name} for template '${template.name}'`;
  if ("objection" in obstacle) return { effects: [], error: `${failure}: ${obstacle.objection}` };
  // Successive Experiments of one Rollout name the same Service, and the last one may still be winding down.
  const temporary =
    isDeleting(obstacle.occupant) || controllerOf(obstacle.occupant)?.kind === Experiment.kind;
  return temporary
    ? { effects: [], waitingFor: `Waiting for the previous Service ${name} to be deleted` }
    : { effects: [], error: `${failure}: it already exists and belongs to something else` };
}

/** A retry also calls off the scale-down that the end of the last attempt scheduled. */
function keepAtSize(set: ReplicaSet, replicas: number): Effect[] {
  const resize = set.spec.replicas !== replicas;
  const doomed = set.metadata.annotations?.[SCALE_DOWN_DEADLINE_ANNOTATION] !== undefined;
  if (!resize && !doomed) return [];
  const change = {
    ...(doomed && { metadata: { annotations: { [SCALE_DOWN_DEADLINE_ANNOTATION]: null } } }),
    ...(resize && { spec: { replicas } }),
  };
  return [{ write: patch(ReplicaSet, set, change), notices: resize ? [scaled(set, replicas)] : [] }];
}
