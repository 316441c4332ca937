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
import { childFor, replicaSetDraft, serviceDraft, servicePorts, sizeOf } from "./children.ts";
import { normal, scaled } from "./events.ts";
import { type Effect, mayCreate, type Observed, rejectionOf } from "./model.ts";

/** The writes that give a template its ReplicaSet or its Service. */
interface ChildPlan {
  readonly effects: readonly Effect[];
  /** Why it cannot be created. */
  readonly error?: string;
}

interface ReplicaSetPlan extends ChildPlan {
  readonly set: Draft<ReplicaSet>;
  readonly collisionCount: number | undefined;
}

interface ServicePlan extends ChildPlan {
  readonly serviceName?: string;
  readonly waitingFor?: string;
}

export function ensureReplicaSet(
  template: ExperimentTemplate,
  collisionCount: number | undefined,
  observed: Observed,
): ReplicaSetPlan {
  const existing = childFor(template.name, observed.sets);
  if (existing !== undefined)
    return { set: existing, collisionCount, effects: keepAtSize(existing, sizeOf(template)) };

  const set = replicaSetDraft(observed.experiment, template, collisionCount);
  const { name } = set.metadata;
  const rejection = rejectionOf(ReplicaSet, name, observed);
  if (rejection === undefined) {
    if (!mayCreate(observed)) return { set, collisionCount, effects: [] };
    const events = [
      normal("NewReplicaSetCreated", `Created ReplicaSet ${name} with size ${set.spec.replicas}`),
    ];
    return { set, collisionCount, effects: [{ write: create(ReplicaSet, set), events }] };
  }
  if ("occupant" in rejection) return ensureReplicaSet(template, (collisionCount ?? 0) + 1, observed);
  const error = `Failed to create ReplicaSet for template '${template.name}': ${rejection.message}`;
  return { set, collisionCount, effects: [], error };
}

export function ensureService(
  template: ExperimentTemplate,
  set: Draft<ReplicaSet>,
  observed: Observed,
): ServicePlan {
  // Kubernetes refuses a Service with no port.
  if (template.service === undefined || servicePorts(set.spec.template).length === 0) return { effects: [] };
  const existing = childFor(template.name, observed.services);
  if (existing !== undefined) return { serviceName: existing.metadata.name, effects: [] };

  const service = serviceDraft(observed.experiment, template, set);
  const { name } = service.metadata;
  const rejection = rejectionOf(Service, name, observed);
  if (rejection === undefined)
    return mayCreate(observed)
      ? { serviceName: name, effects: [{ write: create(Service, service) }] }
      : { effects: [], waitingFor: `Waiting to create Service ${name}` };

  const prefix = `Failed to create Service ${name} for template '${template.name}'`;
  if ("message" in rejection) return { effects: [], error: `${prefix}: ${rejection.message}` };
  // Successive Experiments of one Rollout name the same Service, and the last one may still be scaling down.
  const temporary =
    isDeleting(rejection.occupant) || controllerOf(rejection.occupant)?.kind === Experiment.kind;
  return temporary
    ? { effects: [], waitingFor: `Waiting for the previous Service ${name} to be deleted` }
    : { effects: [], error: `${prefix}: it already exists and belongs to something else` };
}

/** A retry also cancels the scale-down that the end of the last attempt scheduled. */
function keepAtSize(set: ReplicaSet, replicas: number): Effect[] {
  const resize = set.spec.replicas !== replicas;
  const isScheduled = set.metadata.annotations?.[SCALE_DOWN_DEADLINE_ANNOTATION] !== undefined;
  if (!resize && !isScheduled) return [];
  const change = {
    ...(isScheduled && { metadata: { annotations: { [SCALE_DOWN_DEADLINE_ANNOTATION]: null } } }),
    ...(resize && { spec: { replicas } }),
  };
  return [{ write: patch(ReplicaSet, set, change), events: resize ? [scaled(set, replicas)] : [] }];
}
