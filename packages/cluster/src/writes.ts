import { ApiError, isAlreadyExists, type MergePatch, type StatusCause } from "@slipway/kube";
import type { Draft, Kind, KubeObject } from "@slipway/resources";
import type { ClusterView } from "./cluster-view.ts";

/** One write that a plan asks for. Patches and deletions apply only to the version of the object that was observed. */
export type Write =
  | { readonly verb: "create"; readonly kind: Kind; readonly draft: Draft<KubeObject> }
  | {
      readonly verb: "patch";
      readonly kind: Kind;
      readonly object: KubeObject;
      readonly patch: MergePatch;
      readonly subresource?: "status";
    }
  | { readonly verb: "delete"; readonly kind: Kind; readonly object: KubeObject };

export function create<T extends KubeObject>(kind: Kind<T>, draft: Draft<T>): Write {
  return { verb: "create", kind, draft };
}

export function patch<T extends KubeObject>(kind: Kind<T>, object: T, change: MergePatch): Write {
  return { verb: "patch", kind, object, patch: change };
}

export function remove<T extends KubeObject>(kind: Kind<T>, object: T): Write {
  return { verb: "delete", kind, object };
}

/** Why the API server rejected a create. The planner gets it as an observation, and plans again. */
export type Rejection =
  | { readonly reason: "taken"; readonly occupant: KubeObject }
  | {
      /** "denied" comes from a quota or an admission policy, and may be temporary. */
      readonly reason: "invalid" | "denied";
      readonly kind: string;
      readonly message: string;
      readonly causes: readonly StatusCause[];
    };

/** Makes one write. Returns the rejection of a create; any other error is thrown. */
export async function write(
  effect: Write,
  cluster: ClusterView,
  signal: AbortSignal,
): Promise<Rejection | undefined> {
  switch (effect.verb) {
    case "create":
      return createUnlessRejected(effect.kind, effect.draft, cluster, signal);
    case "patch": {
      const { kind, object, subresource } = effect;
      await cluster.patch(kind, object, effect.patch, { signal, ...(subresource && { subresource }) });
      return undefined;
    }
    case "delete":
      await cluster.delete(effect.kind, effect.object, { signal });
      return undefined;
  }
}

async function createUnlessRejected(
  kind: Kind,
  draft: Draft<KubeObject>,
  cluster: ClusterView,
  signal: AbortSignal,
): Promise<Rejection | undefined> {
  try {
    await cluster.create(kind, draft, { signal });
    return undefined;
  } catch (error) {
    if (error instanceof ApiError && [400, 403, 422].includes(error.status)) {
      const { status, message, causes } = error;
      return { reason: status === 422 ? "invalid" : "denied", kind: kind.kind, message, causes };
    }
    const occupant = isAlreadyExists(error) ? await cluster.refresh(kind, draft.metadata) : undefined;
    if (occupant === undefined) throw error;
    return { reason: "taken", occupant };
  }
}
