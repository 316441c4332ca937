// A sync can wait for hours, as for a sync window. If nothing waits for it any more, it must not deploy when its time comes.
import type { MergePatch } from "@slipway/kube";
import type { Application, Promotion } from "@slipway/resources";
import type { Effect as BaseEffect, Plan } from "@slipway/runtime";
import { finishedSteps } from "../promotions/status.ts";
import { mustStop } from "../promotions/abort.ts";
import { type Requester, updateStepsOf } from "../../steps/argocd/requester.ts";
import type { Observed } from "./observe.ts";

export interface Effect extends BaseEffect {
  readonly patch: MergePatch;
}

export function plan({ application, request, promotions, clusterId }: Observed): Plan<Effect> {
  if (!isAbandoned(request, promotions, clusterId)) return { effects: [] };
  const message = `Ended the sync that Promotion ${request.promotion} no longer waits for`;
  const events = [{ type: "Normal", reason: "OperationTerminated", message } as const];
  return { effects: [{ patch: endingPatch(application), events }], irreversible: true };
}

export function isAbandoned(
  { identity, rank }: Requester,
  promotions: readonly Promotion[],
  cluster: string,
): boolean {
  const isOver = (promotion: Promotion): boolean =>
    mustStop(promotion) ||
    finishedSteps(promotion.status ?? {}).some(
      // A step that has succeeded asks for another sync only when the Promotion has started over.
      ({ alias, status }) => alias === updateStepsOf(promotion)[rank]?.as && status !== "Succeeded",
    );
  // Without an identity, a Promotion that is missing here may be running in another cluster.
  if (identity === undefined) return promotions.length > 0 && promotions.every(isOver);
  return (
    identity.cluster === cluster &&
    promotions.filter(({ metadata }) => metadata.uid === identity.uid).every(isOver)
  );
}

/** Withdraws a request that Argo CD has not picked up, and otherwise does what `argocd app terminate-op` does. */
export function endingPatch({ operation, status }: Application): MergePatch {
  const state = status?.operationState;
  if (state?.phase !== "Running" && state?.phase !== "Terminating") return { operation: null };
  return {
    // Argo CD may pick a request up just as it is withdrawn, and ends no operation whose request is gone.
    ...(operation === undefined && { operation: { ...state.operation } }),
    status: { operationState: { phase: "Terminating" } },
  };
}
