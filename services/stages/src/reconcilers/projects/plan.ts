import { create, patch, remove, type Write } from "@slipway/cluster/writes";
import {
  isDeleting,
  KARGO,
  type KubeObject,
  Namespace,
  Project,
  type ProjectStatus,
  type Stage,
  type Warehouse,
} from "@slipway/resources";
import { conditionsOf, type Finding } from "../../model/conditions.ts";
import { finalizersOf, hasFinalizer } from "../../model/finalizer.ts";
import { isProjectNamespace } from "./membership.ts";
import { validatePolicies } from "./policy.ts";

export interface Obstacle {
  readonly reason: string;
  readonly message: string;
}

/** The next write that gives a Project its namespace, or takes it away. Undefined when there is none to make. */
export function nextWrite(project: Project, namespace: KubeObject | undefined): Write | undefined {
  const owned = namespace && isProjectNamespace(namespace) ? namespace : undefined;
  if (isDeleting(project)) return hasFinalizer(project) ? nextInTeardown(project, owned) : undefined;
  if (!hasFinalizer(project)) return setFinalizer(project, true);
  if (namespace === undefined)
    return create(Namespace, {
      metadata: { name: project.metadata.name, labels: { [KARGO.project]: "true" } },
    });
  return owned && isDeleting(owned) ? release(owned, project) : undefined;
}

function nextInTeardown(project: Project, owned: KubeObject | undefined): Write {
  if (owned === undefined) return setFinalizer(project, false);
  const stays = isDeleting(owned) || [project, owned].some(asksToKeepNamespace);
  return release(owned, project) ?? (stays ? setFinalizer(project, false) : remove(Namespace, owned));
}

function asksToKeepNamespace({ metadata }: KubeObject): boolean {
  return metadata.annotations?.[KARGO.keepNamespace] === "true";
}

/** Kargo gave its namespaces a finalizer, which would hold them for ever, and an owner, which would delete them. */
function release(namespace: KubeObject, project: Project): Write | undefined {
  const owners = namespace.metadata.ownerReferences ?? [];
  const ownerReferences = owners.filter(({ uid }) => uid !== project.metadata.uid);
  if (!hasFinalizer(namespace) && ownerReferences.length === owners.length) return undefined;
  return patch(Namespace, namespace, {
    metadata: { ownerReferences, finalizers: finalizersOf(namespace, false) },
  });
}

function setFinalizer(project: Project, held: boolean): Write {
  return patch(Project, project, { metadata: { finalizers: finalizersOf(project, held) } });
}

export function obstacleIn(namespace: KubeObject): Obstacle | undefined {
  const { name } = namespace.metadata;
  if (!isProjectNamespace(namespace)) {
    return {
      reason: "NamespaceNotAdoptable",
      message: `the namespace "${name}" exists already: label it ${KARGO.project}=true to give it to this Project`,
    };
  }
  if (isDeleting(namespace))
    return { reason: "NamespaceTerminating", message: `the namespace "${name}" is still being deleted` };
  return undefined;
}

export interface Observed {
  readonly project: Project;
  readonly obstacle: Obstacle | undefined;
  readonly warehouses: readonly Warehouse[];
  readonly stages: readonly Stage[];
}

export function statusOf({ project, obstacle, warehouses, stages }: Observed, now: number): ProjectStatus {
  const problems = validatePolicies(project.spec?.promotionPolicies);
  const fault = obstacle ?? (problems.length > 0 && { reason: "InvalidSpec", message: problems.join("; ") });
  const ready: Finding = fault
    ? { type: "Ready", status: "False", ...fault }
    : {
        type: "Ready",
        status: "True",
        reason: "Synced",
        message: "The namespace and its Roles are in place",
      };
  return {
    conditions: conditionsOf([ready], project.status?.conditions, {
      generation: project.metadata.generation,
      now,
    }),
    stats: { warehouses: tally(warehouses), stages: tally(stages) },
  };
}

export function isHealthy({ status }: Warehouse | Stage): boolean {
  return status?.conditions?.some((each) => each.type === "Healthy" && each.status === "True") ?? false;
}

function tally(objects: readonly (Warehouse | Stage)[]): { count: number; health: { healthy: number } } {
  return { count: objects.length, health: { healthy: objects.filter(isHealthy).length } };
}
