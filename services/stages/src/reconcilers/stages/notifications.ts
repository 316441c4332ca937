import type { Event } from "@slipway/kube";
import type { Audience } from "@slipway/notify";
import { type Freight, KARGO, keyOf, type Promotion, type Stage, type StageStatus } from "@slipway/resources";
import { isFinished } from "../promotions/phase.ts";
import { currentFreight, latestVerification } from "./observed.ts";
import { freightOf } from "./queue.ts";
import { isUnfinished } from "./verification.ts";

const REASONS = [
  "PromotionStarted",
  "PromotionSucceeded",
  "PromotionFailed",
  "VerificationPassed",
  "VerificationFailed",
  "StageUnhealthy",
] as const;

export const STAGE_AUDIENCE: Audience = { noun: "stage", reasons: REASONS };

/** Finds objects of the Stage's Project by name. */
export interface Lookups {
  promotion(name: string): Promotion | undefined;
  freight(name: string): Freight | undefined;
}

interface Notification {
  readonly reason: (typeof REASONS)[number];
  readonly summary: string;
  readonly cause?: string | undefined;
  readonly freight: readonly (string | undefined)[];
}

const NORMAL_REASONS: readonly Notification["reason"][] = [
  "PromotionStarted",
  "PromotionSucceeded",
  "VerificationPassed",
];

/** What a Stage's subscribers hear of one change to its status, in the order in which it happened. */
export function notificationsBetween(before: StageStatus, stage: Stage, find: Lookups): Event[] {
  const after = stage.status ?? {};
  const [ended, started] = [before.currentPromotion?.name, after.currentPromotion?.name];
  const notifications = [
    ended !== undefined && ended !== started && promotionEnded(find.promotion(ended)),
    verificationEnded(before, after),
    becameUnhealthy(before, after),
    started !== undefined && started !== ended && promotionStarted(started, find.promotion(started)),
  ];
  return notifications
    .filter((notification) => notification !== false)
    .map(({ reason, summary, cause, freight }) => ({
      type: NORMAL_REASONS.includes(reason) ? "Normal" : "Warning",
      reason,
      message: [
        `Stage ${keyOf(stage.metadata)}: ${summary}${cause ? `: ${cause}` : ""}`,
        ...freight.flatMap((name) => (name ? describe(name, find.freight(name)) : [])),
      ].join("\n"),
    }));
}

function promotionStarted(name: string, promotion: Promotion | undefined): Notification {
  const actor = promotion?.metadata.annotations?.[KARGO.createActor];
  return {
    reason: "PromotionStarted",
    summary: `Promotion ${name} started${actor ? `, asked for by ${actor}` : ""}`,
    freight: [promotion && freightOf(promotion)],
  };
}

function promotionEnded(promotion: Promotion | undefined): Notification | false {
  if (promotion === undefined || !isFinished(promotion)) return false;
  const { phase = "", message } = promotion.status ?? {};
  return {
    reason: phase === "Succeeded" ? "PromotionSucceeded" : "PromotionFailed",
    summary: `Promotion ${promotion.metadata.name} ${phase === "Aborted" ? "was aborted" : phase.toLowerCase()}`,
    cause: message,
    freight: [freightOf(promotion)],
  };
}

function verificationEnded(before: StageStatus, after: StageStatus): Notification | false {
  const [earlier, latest] = [latestVerification(before), latestVerification(after)];
  if (latest === undefined || isUnfinished(latest)) return false;
  if (earlier !== undefined && earlier.id === latest.id && !isUnfinished(earlier)) return false;
  const hasPassed = latest.phase === "Successful";
  return {
    reason: hasPassed ? "VerificationPassed" : "VerificationFailed",
    summary: `verification ${hasPassed ? "passed" : `ended ${latest.phase}`}`,
    cause: latest.message,
    freight: currentFreight(after),
  };
}

function becameUnhealthy({ health: earlier }: StageStatus, after: StageStatus): Notification | false {
  if (after.health?.status !== "Unhealthy" || earlier?.status === "Unhealthy") return false;
  return {
    reason: "StageUnhealthy",
    summary: "unhealthy",
    cause: after.health.issues?.join("; "),
    freight: currentFreight(after),
  };
}

function describe(name: string, freight: Freight | undefined): string {
  const { alias, images = [], charts = [], commits = [] } = freight ?? {};
  // A commit goes by its id alone, because a repository's URL may hold a password.
  const contents = [
    ...images.map(({ repoURL, tag, digest }) => (tag ? `${repoURL}:${tag}` : `${repoURL}@${digest}`)),
    ...charts.map((chart) => `chart ${chart.name || chart.repoURL?.split("/").at(-1)} ${chart.version}`),
    ...commits.map(({ id, tag }) => `commit ${tag || id?.slice(0, 7)}`),
  ];
  return `Freight ${alias || name}${contents.length > 0 ? `: ${contents.join(", ")}` : ""}`;
}
