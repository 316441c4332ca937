import { ApiError, type KubeClient, objectPath, sameJson } from "@slipway/kube";
import { apiVersionOf, PROJECT_ROLES, Role } from "@slipway/resources";
import type { Obstacle } from "./plan.ts";

const MANAGED_BY = "app.kubernetes.io/managed-by";
const MANAGER = "slipway";

/** Makes the Roles that are missing and repairs Slipway's own. One that somebody else made is theirs. */
export async function ensureRoles(
  namespace: string,
  client: KubeClient,
  signal: AbortSignal,
): Promise<Obstacle | undefined> {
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
