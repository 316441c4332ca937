import { create, patch, remove, type Write } from "@slipway/cluster/writes";
import { type MergePatch, mergePatch } from "@slipway/kube";
import {
  isDeleting,
  KARGO,
  type KubeObject,
  Namespace,
  Project,
  type ProjectStatus,
  replaceConditions,
  type Stage,
  type Warehouse,
} from "@slipway/resources";
import type { Effect as BaseEffect, Plan } from "@slipway/runtime";
import { conditionMessage } from "../../model/condition-message.ts";
import { finalizersOf, hasFinalizer } from "../../model/finalizer.ts";
import { isProjectNamespace } from "./membership.ts";
import type { Observed, ProjectError } from "./observe.ts";

export type Effect = BaseEffect &
  (
    | { readonly kind: "write"; readonly write: Write }
    | { readonly kind: "ensureRoles" }
    | { readonly kind: "patchStatus"; readonly patch: MergePatch }
  );

const RETRY_AFTER_ERROR_MS = 5000;
/** Roles are not watched. */
const RECHECK_ROLES_MS = 600_000;

export function plan(observed: Observed, now: number): Plan<Effect> {
  const { project, namespace, rejection } = observed;
  const write = rejection ? undefined : nextWrite(project, namespace);
  // A stale cache must never cause a namespace to be deleted, or left behind.
  if (write) return { effects: [{ kind: "write", write }], irreversible: isDeleting(project) };
  if (isDeleting(project)) return { effects: [] };

  const error = rejection ?? (namespace && validateNamespace(namespace));
  const patch = mergePatch(project.status, { ...project.status, ...statusOf(observed, error, now) });
  const rolesDueAt = rolesDueAtOf(observed);
  const checksRoles = !error && rolesDueAt <= now;
  return {
    effects: [
      // It reads each Role live, so a settled Project needs no confirmation.
      ...(checksRoles ? [{ kind: "ensureRoles", writes: false } as const] : []),
      ...(patch ? [{ kind: "patchStatus", patch } as const] : []),
    ],
    wakeAt: error ? now + RETRY_AFTER_ERROR_MS : checksRoles ? now + RECHECK_ROLES_MS : rolesDueAt,
  };
}

/** A namespace that has changed may be a new one, without Roles. */
function rolesDueAtOf({ rolesCheck, namespace }: Observed): number {
  const isCurrent = rolesCheck && rolesCheck.namespaceVersion === namespace?.metadata.resourceVersion;
  return isCurrent ? rolesCheck.at + RECHECK_ROLES_MS : 0;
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

function validateNamespace(namespace: KubeObject): ProjectError | undefined {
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

function statusOf(
  { project, warehouses, stages, policyErrors }: Observed,
  namespaceError: ProjectError | undefined,
  now: number,
): ProjectStatus {
  const error =
    namespaceError ??
    (policyErrors.length > 0 && {
      reason: "InvalidSpec",
      message: conditionMessage(policyErrors.join("; ")),
    });
  const ready = error
    ? ({ status: "False", ...error } as const)
    : ({ status: "True", reason: "Synced", message: "The namespace and its Roles are in place" } as const);
  const wanted = { type: "Ready", ...ready, observedGeneration: project.metadata.generation };
  return {
    conditions: replaceConditions(project.status?.conditions, [wanted], now),
    stats: { warehouses: tally(warehouses), stages: tally(stages) },
  };
}

export function isHealthy({ status }: Warehouse | Stage): boolean {
  return status?.conditions?.some((each) => each.type === "Healthy" && each.status === "True") ?? false;
}

function tally(objects: readonly (Warehouse | Stage)[]): { count: number; health: { healthy: number } } {
  return { count: objects.length, health: { healthy: objects.filter(isHealthy).length } };
}
