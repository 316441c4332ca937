import { messageOf } from "@slipway/async";
import { isRefusedForGood, mergePatch } from "@slipway/kube";
import { Freight, namespaceOf, Promotion, type PromotionStatus } from "@slipway/resources";
import type { StagesContext } from "../../context.ts";
import { retryApiCall } from "../../clients/kubernetes/retry.ts";
import { shortened, unstorable } from "./status.ts";
import { eventOf } from "./events.ts";
import { isFinished } from "./phase.ts";

/** Writes the status if it differs. If the API server will never take it, the Promotion ends instead. */
export function storeStatus(
  promotion: Promotion,
  status: PromotionStatus,
  context: StagesContext,
  signal: AbortSignal,
): Promise<Promotion> {
  return write(promotion, status, context, signal).catch((error: unknown) => {
    if (!isRefusedForGood(error)) throw error;
    return write(
      promotion,
      unstorable(promotion.status, status, messageOf(error), Date.now()),
      context,
      signal,
    );
  });
}

/** Also records the Event that goes with a new phase. */
async function write(
  promotion: Promotion,
  status: PromotionStatus,
  { cluster, events }: StagesContext,
  signal: AbortSignal,
): Promise<Promotion> {
  const change = mergePatch(promotion.status, shortened(status));
  if (change === undefined) return promotion;
  const stored = await cluster.patch(
    Promotion,
    promotion,
    { status: change },
    { subresource: "status", signal },
  );
  if (status.phase !== promotion.status?.phase && status.phase !== "Running") {
    const freight = cluster.peekAt(Freight, {
      namespace: namespaceOf(stored),
      name: stored.spec.freight ?? "",
    });
    events.record(stored, eventOf(stored, freight?.alias));
  }
  return stored;
}

/** For what steps have done, which a new annotation or a dropped connection must not undo. */
export function storeProgress(
  promotion: Promotion,
  status: PromotionStatus,
  context: StagesContext,
  signal: AbortSignal,
): Promise<Promotion> {
  return retryApiCall(async (isRetry) => {
    const latest = isRetry ? await context.cluster.refresh(Promotion, promotion.metadata) : promotion;
    if (latest?.metadata.uid !== promotion.metadata.uid) throw new Error("the Promotion was deleted");
    return isFinished(latest) ? latest : storeStatus(latest, status, context, signal);
  }, signal);
}
