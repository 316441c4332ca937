// A sync can wait for hours, as for a sync window. If nothing waits for it any more, it must not deploy when its time comes.
import type { MergePatch } from "@slipway/kube";
import type { Application, Promotion } from "@slipway/resources";
import { isSyncing } from "../../clients/argo-cd/report.ts";
import { finishedSteps } from "../promotions/status.ts";
import { mustStop } from "../promotions/run.ts";
import {
  isRequestedBySlipway,
  type Requester,
  requesterOf,
  updateStepsOf,
} from "../../steps/argocd/requester.ts";

/** Who asked for the Application's unfinished operation, if Slipway did and has not yet ended it. */
export function openRequestOf(application: Application): Requester | undefined {
  const { operation, status } = application;
  const isEnding = operation !== undefined && status?.operationState?.phase === "Terminating";
  return isSyncing(application) && !isEnding && isRequestedBySlipway(application)
    ? requesterOf(application)
    : undefined;
}

/** `duplicates` are the Promotions that have the requester's name, in the Projects that it can be from. */
export function isAbandoned(
  { identity, rank }: Requester,
  duplicates: readonly Promotion[],
  cluster: string,
): boolean {
  const isOver = (promotion: Promotion): boolean =>
    mustStop(promotion) ||
    finishedSteps(promotion.status ?? {}).some(
      // A step that has succeeded asks for another sync only when the Promotion has started over.
      ({ alias, status }) => alias === updateStepsOf(promotion)[rank]?.as && status !== "Succeeded",
    );
  // Without an identity, a Promotion that is missing here may be running in another cluster.
  if (identity === undefined) return duplicates.length > 0 && duplicates.every(isOver);
  return (
    identity.cluster === cluster &&
    duplicates.filter(({ metadata }) => metadata.uid === identity.uid).every(isOver)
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
