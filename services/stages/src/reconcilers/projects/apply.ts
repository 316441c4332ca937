import { write } from "@slipway/cluster/writes";
import { ApiError, type KubeClient, objectPath, sameJson } from "@slipway/kube";
import { apiVersionOf, Project, PROJECT_ROLES, Role } from "@slipway/resources";
import type { Outcome, Pass } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import type { Observed, ProjectError, RolesCheck } from "./observe.ts";
import type { Effect } from "./plan.ts";

const MANAGED_BY = "app.kubernetes.io/managed-by";
const MANAGER = "slipway";

export async function apply(
  effect: Effect,
  { project, namespace }: Observed,
  { key, signal }: Pass,
  { client, cluster, rolesChecks }: StagesContext & { readonly rolesChecks: Map<string, RolesCheck> },
): Promise<Outcome<Observed, ProjectError> | void> {
  switch (effect.kind) {
    case "write": {
      const rejected = await write(effect.write, cluster, signal);
      // A namespace that already exists is in the cache now, which wakes the Project again.
      if (rejected === undefined || rejected.reason === "taken") return;
      return { rejection: { reason: "NamespaceRefused", message: rejected.message } };
    }
    case "ensureRoles": {
      const rejection = await ensureRoles(project.metadata.name, client, signal);
      if (rejection) return { rejection };
      rolesChecks.set(key, { at: Date.now(), namespaceVersion: namespace?.metadata.resourceVersion });
      return;
    }
    case "patchStatus":
      await cluster.patch(Project, project, { status: effect.patch }, { signal, subresource: "status" });
  }
}

/** Creates the Roles that are missing and repairs Slipway's own. A Role that somebody else made is left alone. */
async function ensureRoles(
  namespace: string,
  client: KubeClient,
  signal: AbortSignal,
): Promise<ProjectError | undefined> {
  const ensure = async ([name, rules]: [string, Role["rules"]]): Promise<void> => {
    const found = await client.get(Role, { namespace, name }, { signal });
    if (found && (found.metadata.labels?.[MANAGED_BY] !== MANAGER || sameJson(found.rules, rules))) return;
    // A POST has no name for RBAC to check, so it would need the right to make any Role at all.
    await client.call({
      method: "PATCH",
      path: objectPath(Role, { namespace, name }),
      query: { fieldManager: MANAGER, force: true },
      contentType: "application/apply-patch+yaml",
      body: {
        apiVersion: apiVersionOf(Role),
        kind: Role.kind,
        metadata: { namespace, name, labels: { [MANAGED_BY]: MANAGER } },
        rules,
      },
      kind: Role,
      signal,
    });
  };

  try {
    await Promise.all(Object.entries(PROJECT_ROLES).map(ensure));
    return undefined;
  } catch (error) {
    if (error instanceof ApiError && [403, 422].includes(error.status))
      return { reason: "RolesRefused", message: error.message };
    throw error;
  }
}
