import type { Write } from "@slipway/cluster/writes";
import type { MergePatch } from "@slipway/kube";
import { Rollout } from "@slipway/resources";

export type Patch = Extract<Write, { verb: "patch" }> & {
  /** The patch only adds a record, so the verb has no effect until a later patch is made. */
  readonly isRecordOnly?: boolean;
};

/** The patches that carry out a verb. A verb that cannot be done throws a `ServerError` instead. */
export interface Decision {
  /** In order, and all to one object. None when there is nothing to do. */
  readonly patches: readonly Patch[];
  /** What the patches do, or why there are none. */
  readonly message: string;
}

export function doing(message: string, ...patches: readonly Patch[]): Decision {
  return { patches, message };
}

export function nothing(why: string): Decision {
  return { patches: [], message: why };
}

export function specPatch(rollout: Rollout, spec: MergePatch): Patch {
  return { verb: "patch", kind: Rollout, object: rollout, patch: { spec } };
}

export function statusPatch(rollout: Rollout, status: MergePatch): Patch {
  return { verb: "patch", kind: Rollout, object: rollout, patch: { status }, subresource: "status" };
}
