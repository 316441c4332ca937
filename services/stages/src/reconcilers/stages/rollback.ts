// Going back to the Freight that last passed in this Stage. A rollback is a Promotion like a person's, and so holds
// auto-promotion afterwards.
import {
  type Freight,
  type FreightCollection,
  KARGO,
  type Promotion,
  type StageStatus,
} from "@slipway/resources";
import { ROLLBACK_OF } from "../promotions/draft.ts";
import { isFinished } from "../promotions/phase.ts";
import { currentCollection, latestVerification, type Observed } from "./observed.ts";
import { freightOf } from "./queue.ts";
import { ABORTED_BY_USER } from "./verification.ts";

/** The Freight to go back to now. */
export function dueForRollback(status: StageStatus, observed: Observed): Freight[] {
  const { promotions, freight } = observed;
  const { lastPromotion: last, currentPromotion } = status;
  // A Promotion that is on its way may be the fix.
  const isBusy = currentPromotion !== undefined || promotions.some((each) => !each.status?.phase);
  if (last === undefined || isBusy || !hasFailed(status, observed)) return [];

  const isAskedFor = (name: string): boolean =>
    promotions.some(
      (each) => each.metadata.annotations?.[ROLLBACK_OF] === last.name && freightOf(each) === name,
    );
  return rollbackTargets(status)
    .filter((name) => !isAskedFor(name))
    .flatMap((name) => freight.find(({ metadata }) => metadata.name === name) ?? []);
}

/** Of each origin, the name of what last passed, if something else has been tried since. */
export function rollbackTargets(status: StageStatus): string[] {
  const { lastPromotion, freightHistory = [] } = status;
  const { id, items: tried = {} } =
    lastPromotion?.status?.freightCollection ?? currentCollection(status) ?? {};
  // The search ends at what was tried, so that one rollback never leads to another.
  const proven = freightHistory.find(
    (each) => hasPassed(each) && (each.id === id || !hasFailedSince(each, freightHistory)),
  );
  return Object.entries(proven?.items ?? {}).flatMap(([origin, { name = "" }]) =>
    tried[origin] !== undefined && tried[origin].name !== name ? [name] : [],
  );
}

/** It may start while the Stage is frozen or outside its windows. The mark alone is not enough: anyone can write it. */
export function isRollback(promotion: Promotion, { freightHistory = [] }: StageStatus): boolean {
  const proven = freightHistory.filter(hasPassed).flatMap(({ items = {} }) => Object.values(items));
  return (
    promotion.metadata.annotations?.[KARGO.rollback] === "true" &&
    !isFinished(promotion) &&
    proven.some(({ name }) => name === freightOf(promotion))
  );
}

function hasFailed(status: StageStatus, { autoRollback }: Observed): boolean {
  if (autoRollback === undefined) return false;
  const { onPromotion = [], onVerification = [] } = autoRollback;
  const outcome = status.lastPromotion?.status?.phase ?? "";
  if (outcome !== "Succeeded") return onPromotion.includes(outcome);

  const { phase = "", message } = latestVerification(status) ?? {};
  return (
    (onVerification.length > 0 ? onVerification : ["Failed"]).includes(phase) && message !== ABORTED_BY_USER
  );
}

export function hasPassed({ verificationHistory = [] }: FreightCollection): boolean {
  return verificationHistory.some(({ phase }) => phase === "Successful");
}

function hasFailedSince({ id }: FreightCollection, history: readonly FreightCollection[]): boolean {
  const latestResult = history
    .flatMap((each) => (each.id === id ? (each.verificationHistory ?? []) : []))
    .find(
      ({ phase, message }) => phase === "Successful" || (phase === "Failed" && message !== ABORTED_BY_USER),
    );
  return latestResult?.phase === "Failed";
}
