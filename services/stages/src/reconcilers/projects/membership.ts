import type { Reader } from "@slipway/cluster";
import { KARGO, type KubeObject, Namespace } from "@slipway/resources";

export function isProjectNamespace({ metadata }: KubeObject): boolean {
  return metadata.labels?.[KARGO.project] === "true";
}

/** Why objects in this namespace belong to no Project, if they do not. It changes only when the Namespace does. */
export async function membershipError(namespace: string, reader: Reader): Promise<string | undefined> {
  const found = await reader.get(Namespace, { name: namespace });
  if (found && isProjectNamespace(found)) return undefined;
  return `the namespace "${namespace}" is not a Project's: it lacks the label ${KARGO.project}=true`;
}
