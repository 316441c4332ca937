import { causeSuffix, commandRemedy, type Explanation, siblingSubject } from "@slipway/api/explain";
import type { Subject } from "@slipway/api/why";
import type { Promotion } from "@slipway/resources";
import { freightOf } from "../stages/queue.ts";
import { isFinished } from "./phase.ts";

/** These wait for people. */
const APPROVAL_STEPS = ["git-wait-for-pr", "git-merge-pr"];

/** `applications` are those that its Argo CD steps may be about. */
export function explainPromotion(promotion: Promotion, applications: readonly Subject[]): Explanation {
  const { metadata, spec, status = {} } = promotion;
  const { phase = "Pending", message, stepExecutionMetadata: runs = [] } = status;
  const abort = commandRemedy(promotion, ["slipway", "promotion", "abort", metadata.name], "give it up");
  if (phase === "Succeeded") return { state: "Settled", message: "has succeeded" };
  if (phase === "Pending")
    return {
      state: "Waiting",
      message: "is waiting for its turn",
      remedies: [abort],
      next: [siblingSubject(promotion, "Stage", spec.stage)],
    };

  const index = runs.findIndex((run) =>
    isFinished(promotion)
      ? run.status === phase && !run.continueOnError
      : run.status === "Running" || !run.finishedAt,
  );
  const uses = spec.steps?.[index]?.uses ?? "";
  const at = index < 0 ? "" : ` at step ${index + 1} of ${spec.steps?.length} (${uses})`;
  const cause = causeSuffix(runs[index]?.message || message);
  const next = uses.startsWith("argocd-") && phase !== "Aborted" ? applications : [];

  if (isFinished(promotion)) {
    const again = ["slipway", "stage", "promote", spec.stage, freightOf(promotion) ?? []].flat();
    return {
      state: "Stuck",
      message: `ended ${phase}${at}${cause}`,
      remedies: [commandRemedy(promotion, again, "promote it again")],
      next,
    };
  }
  const state = runs[index]?.errorCount ? "Stuck" : APPROVAL_STEPS.includes(uses) ? "Waiting" : "Moving";
  return { state, message: `is ${at ? at.trim() : "running"}${cause}`, remedies: [abort], next };
}
