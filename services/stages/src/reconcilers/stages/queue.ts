// Promotions take turns. One runs only while it is `currentPromotion`, and is recorded by the write that ends its
// turn. So each is recorded exactly once, in the order that they ran, whatever their names and times.
import { isDeleting, type Promotion, type StageStatus } from "@slipway/resources";
import { isFinished } from "../promotions/phase.ts";
import { holdsAfter } from "./holds.ts";

const HISTORY_LENGTH = 10;

/** Ends the current Promotion's turn, if it has finished or gone. */
export function withPromotionRecorded(status: StageStatus, promotions: readonly Promotion[]): StageStatus {
  const current = promotions.find(({ metadata }) => metadata.name === status.currentPromotion?.name);
  if (current !== undefined && !isFinished(current)) return status;
  const idle = { ...status, currentPromotion: undefined };
  return current !== undefined && hasRun(current) ? recorded(idle, current) : idle;
}

/** Whose turn is next: one that is running already, else the oldest, as soon as it has been admitted. */
export function nextInQueue(promotions: readonly Promotion[]): Promotion | undefined {
  const line = promotions.toSorted(oldestFirst);
  const next =
    line.find(({ status }) => status?.phase === "Running") ??
    line.find((promotion) => !isFinished(promotion) && !isDeleting(promotion));
  return next?.status?.phase ? next : undefined;
}

/** Creation times have whole seconds. Within one, generated names are in order of their bytes. */
export function oldestFirst({ metadata: a }: Promotion, { metadata: b }: Promotion): number {
  return Date.parse(a.creationTimestamp) - Date.parse(b.creationTimestamp) || (a.name < b.name ? -1 : 1);
}

export function freightOf({ spec, status }: Promotion): string | undefined {
  return spec.freight || status?.freight?.name;
}

function hasRun({ status }: Promotion): boolean {
  return status?.phase === "Succeeded" || status?.startedAt !== undefined;
}

function recorded(status: StageStatus, promotion: Promotion): StageStatus {
  const { phase, freight, freightCollection, finishedAt } = promotion.status ?? {};
  const arrived = phase === "Succeeded" && freightCollection;
  return {
    ...status,
    lastPromotion: { name: promotion.metadata.name, freight, status: promotion.status, finishedAt },
    autoPromotionHolds: holdsAfter(status.autoPromotionHolds, [promotion]),
    ...(arrived && {
      freightHistory: [{ id: arrived.id, items: arrived.items }, ...(status.freightHistory ?? [])].slice(
        0,
        HISTORY_LENGTH,
      ),
    }),
  };
}
