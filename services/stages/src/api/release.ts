// What became of one Promotion's Freight in its Stage.
import {
  type FreightCollection,
  KARGO,
  type PromotionStatus,
  type Stage,
  type Verification,
} from "@slipway/resources";
import { causeSuffix } from "@slipway/api/explain";
import { isFinished } from "../reconcilers/promotions/phase.ts";
import { isUnfinished, requestAbout } from "../reconcilers/stages/verification.ts";

export interface Judgement {
  readonly verdict: "Waiting" | "Verified" | "Failed" | "Replaced";
  readonly message: string;
  readonly verification?: Verification | undefined;
}

/** A verdict holds only if the Stage was read after the Promotion. */
export function judgeRelease(name: string, promotion: PromotionStatus | undefined, stage: Stage): Judgement {
  const { currentPromotion, lastPromotion, freightHistory = [], health } = stage.status ?? {};
  const { phase, message, freight, finishedAt = "" } = promotion ?? {};
  if (!isFinished({ status: { phase } }))
    return { verdict: "Waiting", message: `the Promotion is ${phase || "Pending"}` };
  if (phase !== "Succeeded")
    return { verdict: "Failed", message: `the Promotion ended ${phase}${causeSuffix(message)}` };
  if (currentPromotion?.name === name) return { verdict: "Waiting", message: "the Promotion has succeeded" };

  const holdsIt = ({ items = {} }: FreightCollection): boolean =>
    Object.values(items).some((each) => each.name === freight?.name);
  const isLast = lastPromotion?.name === name;
  // The same Freight may have been here before, and what was decided then does not count.
  const [verification] = (isLast ? freightHistory.slice(0, 1) : freightHistory)
    .filter(holdsIt)
    .flatMap(({ verificationHistory = [] }) => verificationHistory)
    .filter(({ startTime = "" }) => isLast || Date.parse(startTime) >= Date.parse(finishedAt));
  const isServing = lastPromotion?.status?.phase === "Succeeded" && freightHistory.slice(0, 1).some(holdsIt);
  const judged = (verdict: Judgement["verdict"], why: string): Judgement => ({
    verdict,
    message: why,
    verification,
  });
  const issues = causeSuffix(health?.issues?.join("; "));

  const isRepeated = isServing && verification && requestAbout(verification, stage, KARGO.reverify);
  const result = isUnfinished(verification) || isRepeated ? undefined : verification?.phase;
  if (result !== undefined && result !== "Successful")
    return judged("Failed", `the verification ended ${result}${causeSuffix(verification?.message)}`);
  if (isServing && health?.status === "Unhealthy") return judged("Failed", `the Stage is Unhealthy${issues}`);
  if (result !== undefined)
    return judged(
      "Verified",
      isServing ? "the Freight is verified" : "the Freight was verified, before a later Promotion",
    );
  if (!isServing) return judged("Replaced", `the Promotion ${lastPromotion?.name} came before a verdict`);
  return isUnfinished(verification)
    ? judged("Waiting", "the verification is running")
    : judged("Waiting", `the verification starts once the Stage is healthy${issues}`);
}
