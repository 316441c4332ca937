// A creation cannot be guarded by a version. One that was given up on, or sent by a replica that then froze, can
// still arrive, and would promote again, or put older Freight over newer. So the decision is made once more.
import type { Freight, Promotion, Stage } from "@slipway/resources";
import { originKey } from "../../model/freight-identity.ts";
import { dueForPromotion, withHolds } from "../stages/auto-promotion.ts";
import type { Observed } from "../stages/observed.ts";
import { freightOf, oldestFirst, withPromotionRecorded } from "../stages/queue.ts";
import { AUTOMATIC, ROLLBACK_OF } from "./draft.ts";
import { isFinished } from "./phase.ts";

export function isAutomatic({ metadata: { annotations = {} } }: Promotion): boolean {
  return annotations[AUTOMATIC] === "true" || annotations[ROLLBACK_OF] !== undefined;
}

/** Whether a Promotion that Slipway made, and that has not been admitted, would no longer be made now. */
export function isOvertaken(promotion: Promotion, observed: Observed, now: number): boolean {
  const others = observed.promotions.filter(({ metadata }) => metadata.uid !== promotion.metadata.uid);
  const admitted = others.filter(({ status }) => status?.phase);
  const isAhead = (other: Promotion): boolean => !other.status?.phase && oldestFirst(other, promotion) < 0;
  const hasSameFreight = (other: Promotion): boolean => freightOf(other) === freightOf(promotion);
  if (others.filter(isAhead).some(hasSameFreight)) return true;

  const status = withPromotionRecorded(observed.stage.status ?? {}, admitted);
  const undone = undoneBy(promotion);
  if (undone !== undefined) {
    // Its siblings take back the Stage's other origins. Any other Promotion that is on its way may be the fix.
    const isConflicting = (other: Promotion): boolean =>
      undoneBy(other) === undone ? hasSameFreight(other) : !isFinished(other);
    return status.lastPromotion?.name !== undone || admitted.some(isConflicting);
  }
  const without = { ...observed, promotions: admitted };
  const due = dueForPromotion(withHolds(status, without), without, now);
  return !due.some(({ metadata }) => metadata.name === freightOf(promotion));
}

/**
 * Whether a Promotion whose turn has come would undo or repeat the `previous` one. Slipway may have made and admitted it
 * before the cache had that one.
 */
export function isSuperseded(
  promotion: Promotion,
  { metadata, origin }: Freight,
  { status }: Stage,
  previous: Promotion | undefined,
): boolean {
  if (!isAutomatic(promotion)) return false;
  const undone = undoneBy(promotion);
  if (undone === undefined && status?.autoPromotionHolds?.[originKey(origin)]) return true;
  if (previous === undefined || previous.metadata.name === undone) return false;
  if (freightOf(previous) === metadata.name) return true;
  return undone === undefined
    ? isAutomatic(previous) && oldestFirst(promotion, previous) < 0
    : undoneBy(previous) !== undone;
}

function undoneBy({ metadata }: Promotion): string | undefined {
  return metadata.annotations?.[ROLLBACK_OF];
}
