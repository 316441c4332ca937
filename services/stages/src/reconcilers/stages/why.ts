// What a Stage is waiting for: a pure function of what a pass would observe.
import { causeSuffix, commandRemedy, type Explanation, siblingSubject } from "@slipway/api/explain";
import type { Stage } from "@slipway/resources";
import { isFinished } from "../promotions/phase.ts";
import { type Blackout, blackoutOf } from "./blackout.ts";
import { checkedApplications } from "./health.ts";
import { latestVerification, type Observed } from "./observed.ts";
import { blockingErrorOf } from "./summary.ts";
import { freightOf, oldestFirst } from "./queue.ts";
import { isUnfinished } from "./verification.ts";
import { WINDOWS_ANNOTATION } from "./windows.ts";
import { awaitedFreight, type StageExplanation, type UpstreamStories } from "./why-freight.ts";

export function explainStage(
  observed: Observed,
  now: number,
  stories: UpstreamStories = new Map(),
): StageExplanation {
  const { stage, promotions } = observed;
  const { currentPromotion, lastPromotion } = stage.status ?? {};
  const blackout = blackoutOf(observed);
  const error = explainError(observed);
  if (error) return error;
  const busy = explainProgress(stage);
  if (busy) return { ...busy, about: (currentPromotion ?? lastPromotion)?.freight?.name };

  const [queued] = promotions.filter((promotion) => !isFinished(promotion)).toSorted(oldestFirst);
  if (queued) {
    const [what, about] = [`the Promotion ${queued.metadata.name}`, freightOf(queued)];
    if (blackout) return { ...held(stage, what, blackout), about };
    return { state: "Moving", message: `is about to start ${what}`, about };
  }

  const awaited = awaitedFreight(observed, now, stories);
  if (awaited.due && blackout)
    return { ...held(stage, `Freight ${awaited.due}`, blackout), about: awaited.about };
  const left = lastPromotionError(stage);
  if (left === undefined) return awaited;
  // Newer Freight is the better way out of what went wrong with older.
  const isNewer = awaited.due !== undefined && !awaited.wasTried;
  return isNewer
    ? { ...awaited, message: `${awaited.message}; it ${left.message}` }
    : { ...left, about: lastPromotion?.freight?.name };
}

function explainError(observed: Observed): Explanation | undefined {
  const { stage } = observed;
  const retrying = stage.status?.conditions?.find(
    ({ type, status }) => type === "Reconciling" && status === "True",
  );
  const error = blockingErrorOf(observed) ?? retrying;
  const fix = commandRemedy(stage, ["kubectl", "edit", "stage", stage.metadata.name], "fix it");
  return (
    error && {
      state: "Stuck",
      message: `cannot work: ${error.message}`,
      remedies: error.reason === "InvalidSpec" ? [fix] : [],
    }
  );
}

function explainProgress(stage: Stage): Explanation | undefined {
  const current = stage.status?.currentPromotion?.name;
  if (current)
    return {
      state: "Moving",
      message: "is being promoted to",
      next: [siblingSubject(stage, "Promotion", current)],
    };
  if (!isUnfinished(latestVerification(stage.status))) return undefined;
  const stop = commandRemedy(
    stage,
    ["slipway", "stage", "abort", stage.metadata.name],
    "stop the verification",
  );
  return { state: "Moving", message: "is verifying its Freight", remedies: [stop], next: runOf(stage) };
}

/** What the last Promotion has left wrong. */
function lastPromotionError(stage: Stage): Explanation | undefined {
  const { name } = stage.metadata;
  const { lastPromotion: last, health } = stage.status ?? {};
  if (last === undefined) return undefined;
  if (last.status?.phase !== "Succeeded")
    return {
      state: "Stuck",
      message: `was not promoted to: its last Promotion ended ${last.status?.phase}${causeSuffix(last.status?.message)}`,
      next: [siblingSubject(stage, "Promotion", last.name)],
    };

  if (health !== undefined && health.status !== "Healthy")
    return {
      state: health.status === "Unhealthy" ? "Stuck" : "Moving",
      message: `is not healthy${causeSuffix(health.issues?.join("; "))}`,
      next: checkedApplications(last).map(({ namespace, name }) => ({
        kind: "Application",
        namespace,
        name,
      })),
    };

  const verified = stage.status?.conditions?.find(({ type }) => type === "Verified");
  const { phase, message } = latestVerification(stage.status) ?? {};
  if (verified?.status === "True" || phase === undefined) return undefined;
  return {
    state: "Stuck",
    message: `has Freight whose verification ended ${phase}${causeSuffix(message)}`,
    remedies: [commandRemedy(stage, ["slipway", "stage", "reverify", name], "verify it again")],
    next: runOf(stage),
  };
}

function held(stage: Stage, what: string, { reason, message }: Blackout): Explanation {
  const open = ["kubectl", "annotate", "stage", stage.metadata.name, `${WINDOWS_ANNOTATION}-`];
  const way =
    reason === "Frozen"
      ? commandRemedy(stage, ["slipway", "thaw"], "thaw the Project")
      : commandRemedy(stage, open, "remove the Stage's windows");
  return { state: "Waiting", message: `holds ${what}, because ${message}`, remedies: [way] };
}

function runOf(stage: Stage): NonNullable<Explanation["next"]> {
  const run = latestVerification(stage.status)?.analysisRun;
  return run ? [siblingSubject(stage, "AnalysisRun", run.name)] : [];
}
