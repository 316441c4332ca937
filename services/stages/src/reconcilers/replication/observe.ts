import {
  ConfigMap,
  isDeleting,
  KARGO,
  type Kind,
  type KubeObject,
  Namespace,
  Project,
  Secret,
  type StringMap,
} from "@slipway/resources";
import type { ObservePass } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { isProjectNamespace } from "../projects/membership.ts";

/** A Secret or a ConfigMap. */
export interface Replicable extends KubeObject {
  readonly type?: string;
  readonly data?: StringMap;
  readonly binaryData?: StringMap;
  readonly immutable?: boolean;
}

export interface Observed {
  readonly sharedNamespaceExists: boolean;
  /** The kinds whose copies are due to be compared with their sources. */
  readonly kinds: readonly ObservedKind[];
  /** Why a kind could not be listed. The kinds before it are still replicated. */
  readonly error?: Error;
}

export interface ObservedKind {
  readonly kind: Kind<Replicable>;
  /** Every object of that kind in the shared namespace. */
  readonly shared: readonly Replicable[];
  /** The objects, in any namespace, that have the label of a copy. */
  readonly labelled: readonly Replicable[];
  /** The namespaces that are to have copies. */
  readonly projects: readonly string[];
  /** Changes when a source or the set of Projects does. Undefined while there is no source. */
  readonly fingerprint: string | undefined;
}

/** The last comparison of each kind, with the warnings that it recorded. Losing one costs one more comparison. */
export type Comparisons = Map<
  Kind,
  {
    readonly fingerprint: string | undefined;
    readonly validUntil: number;
    readonly warnings: ReadonlySet<string>;
  }
>;

export async function observe(
  { reader, signal }: ObservePass<unknown>,
  comparisons: Comparisons,
  { client, scope, settings: { sharedNamespace } }: StagesContext,
): Promise<Observed | undefined> {
  if (!scope.handlesUnlabelled) return undefined;
  const namespaces = await reader.list(Namespace);
  const sharedNamespaceExists = namespaces.some(({ metadata }) => metadata.name === sharedNamespace);
  // With a wrong --shared-namespace, every copy that Kargo made would seem to have lost its source.
  if (!sharedNamespaceExists && comparisons.size === 0) return undefined;

  const named = new Set((await reader.list(Project)).map(({ metadata }) => metadata.name));
  const projects = namespaces
    .filter((each) => isProjectNamespace(each) && !isDeleting(each))
    .map(({ metadata }) => metadata.name)
    .filter((name) => named.has(name) && name !== sharedNamespace)
    .sort();

  const kinds: ObservedKind[] = [];
  try {
    for (const kind of [Secret, ConfigMap]) {
      const shared = await client.list<Replicable>(kind, { namespace: sharedNamespace, signal });
      const versions = shared
        .filter((each) => asksForReplication(each) || isDeleting(each))
        .map(({ metadata }) => metadata.resourceVersion);
      const fingerprint = versions.length > 0 ? JSON.stringify([versions, projects]) : undefined;
      const last = comparisons.get(kind);
      if (last && last.fingerprint === fingerprint && Date.now() < last.validUntil) continue;
      const labelled = await client.list<Replicable>(kind, { labelSelector: KARGO.replicatedFrom, signal });
      kinds.push({ kind, shared, labelled, projects, fingerprint });
    }
  } catch (error) {
    if (!(error instanceof Error)) throw error;
    return { sharedNamespaceExists, kinds, error };
  }
  return { sharedNamespaceExists, kinds };
}

export function asksForReplication({ metadata }: KubeObject): boolean {
  return metadata.annotations?.[KARGO.replicateTo] !== undefined;
}
