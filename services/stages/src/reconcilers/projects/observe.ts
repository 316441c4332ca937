import { type KubeObject, Namespace, Project, refOf, Stage, Warehouse } from "@slipway/resources";
import type { ObservePass } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { readPolicyErrors } from "./read-policies.ts";

/** Why a Project is not ready. */
export interface ProjectError {
  readonly reason: string;
  readonly message: string;
}

/** When this replica last found a Project's Roles in place. */
export interface RolesCheck {
  readonly at: number;
  /** The version that the namespace had then. */
  readonly namespaceVersion: string | undefined;
}

export interface Observed {
  readonly project: Project;
  readonly namespace: KubeObject | undefined;
  readonly warehouses: readonly Warehouse[];
  readonly stages: readonly Stage[];
  readonly policyErrors: readonly string[];
  readonly rolesCheck?: RolesCheck | undefined;
  /** The API server rejected the namespace or a Role earlier in this pass. */
  readonly rejection: ProjectError | undefined;
}

export async function observe(
  { key, reader, rejections }: ObservePass<ProjectError>,
  rolesChecks: ReadonlyMap<string, RolesCheck>,
  context: StagesContext,
): Promise<Observed | undefined> {
  const { name } = refOf(key);
  const project = await reader.get(Project, { name });
  if (project === undefined || !context.scope.handlesUnlabelled) return undefined;
  const [namespace, warehouses, stages, policyErrors] = await Promise.all([
    reader.get(Namespace, { name }),
    reader.list(Warehouse, { namespace: name }),
    reader.list(Stage, { namespace: name }),
    readPolicyErrors(project, context),
  ]);
  return {
    project,
    namespace,
    warehouses,
    stages,
    policyErrors,
    rolesCheck: rolesChecks.get(key),
    rejection: rejections.at(-1),
  };
}
