import type {
  AnalysisRun,
  Application,
  Freight,
  FreightCollection,
  Promotion,
  PromotionPolicy,
  Stage,
  StageStatus,
  Verification,
} from "@slipway/resources";
import type { RolloutIssues } from "./health.ts";
import type { Windows } from "./windows.ts";

/** Everything that one pass over a Stage decides from. */
export interface Observed {
  readonly stage: Stage;
  /** Its own. */
  readonly promotions: readonly Promotion[];
  /** What is in it, is leaving it, or could be promoted to it next. */
  readonly freight: readonly Freight[];
  /** Those labelled with its name. */
  readonly runs: readonly AnalysisRun[];
  /** Those that exist, of the ones that its health checks name. */
  readonly applications: readonly Application[];
  /** Read only while nothing else keeps a release from its verification. */
  readonly rolloutIssues?: RolloutIssues;
  readonly missingWarehouses: readonly string[];
  readonly autoPromotion: boolean;
  readonly autoRollback?: PromotionPolicy["autoRollback"];
  /** Absent if it has none. */
  readonly windows?: Windows | undefined;
  /** Why its namespace is no Project's. */
  readonly membershipError?: string | undefined;
  /** The id of a verification, should one begin. */
  readonly unusedId: string;
  /** What went wrong earlier in this pass. */
  readonly effectError?: EffectError | undefined;
}

export interface EffectError {
  /** Such as "cannot create a Promotion". */
  readonly what: string;
  readonly cause: string;
  /** The verification's run can never be made. */
  readonly isRunRejected?: boolean;
}

export function isControlFlow({ spec }: Stage): boolean {
  return !spec.promotionTemplate?.spec.steps?.length;
}

export function currentCollection(status: StageStatus | undefined): FreightCollection | undefined {
  return status?.freightHistory?.[0];
}

export function latestVerification(status: StageStatus | undefined): Verification | undefined {
  return currentCollection(status)?.verificationHistory?.[0];
}

/** The names of the Freight that is in the Stage now. */
export function currentFreight(status: StageStatus | undefined): string[] {
  return Object.values(currentCollection(status)?.items ?? {}).flatMap(({ name }) => name ?? []);
}
