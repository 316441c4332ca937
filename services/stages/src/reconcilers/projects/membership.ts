import type { ClusterView, Reader } from "@slipway/cluster";
import { KARGO, keyOf, type Kind, type KubeObject, Namespace } from "@slipway/resources";
import type { Wake } from "@slipway/runtime";

export function isProjectNamespace({ metadata }: KubeObject): boolean {
  return metadata.labels?.[KARGO.project] === "true";
}

/** Why objects in this namespace belong to no Project, if they do not. It changes only when the Namespace does. */
export async function membershipError(namespace: string, reader: Reader): Promise<string | undefined> {
  const found = await reader.get(Namespace, { name: namespace });
  if (found && isProjectNamespace(found)) return undefined;
  return `the namespace "${namespace}" is not a Project's: it lacks the label ${KARGO.project}=true`;
}

/** Wakes the objects of this kind in a namespace that may have joined or left a Project. */
export function wakeOnNamespaceChange(kind: Kind, cluster: ClusterView, wake: Wake): void {
  cluster.onChange(Namespace, ({ object }) => {
    for (const { metadata } of cluster.peek(kind, { namespace: object.metadata.name })) wake(keyOf(metadata));
  });
}
