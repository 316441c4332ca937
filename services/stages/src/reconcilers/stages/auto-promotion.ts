import type { Freight, Promotion, StageStatus } from "@slipway/resources";
import { originKey } from "../../model/freight-identity.ts";
import { isFinished } from "../promotions/phase.ts";
import { candidateFor } from "./availability.ts";
import { holdsAfter, holdsStillRequested } from "./holds.ts";
import { currentFreight, type Observed } from "./observed.ts";
import { freightOf, oldestFirst } from "./queue.ts";

/** Mirrors the policy. A queued Promotion's hold acts before it is stored. */
export function withHolds(status: StageStatus, { stage, promotions, autoPromotion }: Observed): StageStatus {
  const queued = promotions.filter((promotion) => !isFinished(promotion)).sort(oldestFirst);
  const inForce = (holds: StageStatus["autoPromotionHolds"]): typeof holds =>
    autoPromotion ? holdsStillRequested(holds, stage) : undefined;
  return {
    ...status,
    autoPromotionEnabled: autoPromotion,
    autoPromotionHolds: inForce(status.autoPromotionHolds),
    effectiveAutoPromotionHolds: inForce(holdsAfter(status.autoPromotionHolds, queued)),
  };
}

/** The Freight for which a Promotion is to be created now: at most one from each origin. */
export function dueForPromotion(status: StageStatus, observed: Observed, now: number): Freight[] {
  const { stage, promotions, freight, autoPromotion } = observed;
  // Until a Promotion has a phase, it is not known whether it brings a hold.
  if (!autoPromotion || promotions.some((promotion) => !promotion.status?.phase)) return [];

  return stage.spec.requestedFreight
    .filter(({ origin }) => status.effectiveAutoPromotionHolds?.[originKey(origin)] === undefined)
    .flatMap(({ origin }) => candidateFor(stage, origin, freight, now) ?? [])
    .filter(({ metadata: { name } }) => {
      const attempts = promotions.filter((promotion) => freightOf(promotion) === name);
      return !currentFreight(status).includes(name) && mayPromoteAgain(attempts);
    });
}

/** A Promotion that did not succeed is never repeated without being asked for. */
function mayPromoteAgain(attempts: readonly Promotion[]): boolean {
  const latest = attempts.toSorted(oldestFirst).at(-1);
  return latest === undefined || (attempts.every(isFinished) && latest.status?.phase === "Succeeded");
}
