// What a Stage's status must say for Kargo to carry on from it. Kargo takes the order of Promotions from their names:
// when one ends, it records those that sort after `lastPromotion.name`, in that order, and no others.
import { sameJson } from "@slipway/kube";
import { type Hold, isCompleted, type Promotion, type Stage, type StageStatus } from "@slipway/resources";
import { holderOf } from "./holder.ts";

/** The actor of the holds that last only while a Stage changes hands. */
const MOVER = "slipway migrate --back";

const MAX_STAGE_IN_NAME = 218;
const FINAL_PHASES = new Set<string | undefined>(["Succeeded", "Failed", "Errored", "Aborted"]);

export function isFinished({ status }: Promotion): boolean {
  return FINAL_PHASES.has(status?.phase);
}

/** What `slipway migrate --back` has yet to put right, apart from the Stage's shard. */
export function leftToRepair(
  stage: Stage,
  promotions: readonly Promotion[],
  instanceId: string,
): string | undefined {
  const { status = {} } = stage;
  if (!sameJson(status, withoutMoveHolds(status)))
    return "a move that was cut short holds its auto-promotion";
  if (holderOf(stage) !== instanceId && promotions.some((each) => holderOf(each) === instanceId))
    return "Kargo would not see the Promotions that Slipway ran";
  if (obstacleToKargo(stage, promotions) || !sameJson(status, statusForKargo(stage, promotions)))
    return "Kargo would misread its history";
  return undefined;
}

/** Why no status would do, and the remedy. `promotions` are the Stage's. */
export function obstacleToKargo(stage: Stage, promotions: readonly Promotion[]): string | undefined {
  const late = promotions.filter((each) => sortsAfterNewNames(nameOf(each), stage));
  if (late.length > 0) {
    const names = late.map(nameOf);
    const failed = late.filter((each) => isFinished(each) && each.status?.phase !== "Succeeded");
    return [
      `Kargo orders Promotions by name, and would take ${names.join(", ")} for newer than any that it makes.`,
      `Run \`kubectl delete promotion --namespace ${stage.metadata.namespace} ${names.join(" ")}\`, and then this command again.`,
      ...failed.map(
        (each) =>
          `${nameOf(each)} did not succeed, and without it auto-promotion may try Freight ${each.spec.freight} again.`,
      ),
    ].join(" ");
  }
  const last = lastNameForKargo(stage, promotions);
  const early = promotions.filter((each) => isUnrecorded(each, stage) && nameOf(each) <= (last ?? ""));
  if (early.length === 0) return undefined;
  return `Kargo orders Promotions by name, and would run ${early.map(nameOf).join(", ")} without recording the result. Wait until Slipway has run it, or abort it.`;
}

/** The status with a last Promotion that Kargo can count from, and no verification that it could never finish. */
export function statusForKargo(stage: Stage, promotions: readonly Promotion[]): StageStatus {
  const { status = {} } = stage;
  const name = lastNameForKargo(stage, promotions);
  const freightHistory = status.freightHistory?.map((each, index) =>
    index === 0 && isAwaitingRun(stage)
      ? { ...each, verificationHistory: each.verificationHistory?.slice(1) }
      : each,
  );
  return { ...status, freightHistory, ...(name && { lastPromotion: { ...status.lastPromotion, name } }) };
}

/** Slipway stores a verification before it makes the run. Kargo never makes one for a stored verification. */
export function isAwaitingRun({ status }: Stage): boolean {
  const latest = status?.freightHistory?.[0]?.verificationHistory?.[0];
  return (
    latest !== undefined && !latest.analysisRun && !isCompleted(latest.phase) && latest.phase !== "Aborted"
  );
}

/** Holds auto-promotion from every origin that is not held already. */
export function withMoveHolds(status: StageStatus, { spec }: Stage): StageStatus {
  if (!status.autoPromotionEnabled) return status;
  const holds = spec.requestedFreight.map(({ origin }): [string, Hold] => {
    const key = `${origin.kind}/${origin.name}`;
    return [key, { origin, freightName: status.freightHistory?.[0]?.items?.[key]?.name ?? "", actor: MOVER }];
  });
  return { ...status, autoPromotionHolds: { ...Object.fromEntries(holds), ...status.autoPromotionHolds } };
}

export function withoutMoveHolds(status: StageStatus): StageStatus {
  const holds = Object.entries(status.autoPromotionHolds ?? {});
  const others = holds.filter(([, { actor }]) => actor !== MOVER);
  if (others.length === holds.length) return status;
  return { ...status, autoPromotionHolds: others.length > 0 ? Object.fromEntries(others) : undefined };
}

/**
 * A name that sorts after every Promotion that has had its turn, and before those to come. If the last Promotion's own
 * does not, it gets a prefix. Kargo needs no Promotion of that name to exist.
 */
function lastNameForKargo(stage: Stage, promotions: readonly Promotion[]): string | undefined {
  const last = stage.status?.lastPromotion?.name;
  if (last === undefined) return undefined;
  const recorded = promotions.filter((each) => !isUnrecorded(each, stage) && hasRun(each)).map(nameOf);
  if (!sortsAfterNewNames(last, stage) && recorded.every((name) => name <= last)) return last;
  return `${[`${stemOf(stage)}.0`, ...recorded].toSorted().at(-1)}.${last}`;
}

/** Older versions of Kargo stored no start time. */
function hasRun({ status }: Promotion): boolean {
  return status?.phase === "Succeeded" || status?.startedAt !== undefined;
}

function isUnrecorded(promotion: Promotion, { status }: Stage): boolean {
  return !isFinished(promotion) || nameOf(promotion) === status?.currentPromotion?.name;
}

/** Generated names are `STAGE.ULID.FREIGHT`, and a ULID begins with 01 until the year 2039. */
function sortsAfterNewNames(name: string, stage: Stage): boolean {
  const prefix = `${stemOf(stage)}.`;
  const isGenerated = name.startsWith(prefix) && /^0[0-9a-z]{25}\./.test(name.slice(prefix.length));
  return !isGenerated && name >= `${prefix}01`;
}

function stemOf({ metadata }: Stage): string {
  return metadata.name.slice(0, MAX_STAGE_IN_NAME);
}

function nameOf({ metadata }: Promotion): string {
  return metadata.name;
}
