// What a plain promote does to a paused Rollout. The verb, the views and `why` all take their words from here.
import { freezeOf, type Rollout } from "@slipway/resources";
import { runsNamedIn } from "../analysis/lifecycle.ts";
import { stepsOf } from "../spec.ts";
import { isPaused } from "../update.ts";
import { isFullyPromoted } from "./subject.ts";

interface PauseEnding {
  readonly action: "clearSpecPaused" | "clearPauseConditions" | "waiveStep";
  /** The wording before the promote, such as "end the pause". */
  readonly effect: string;
  /** The wording after the promote. */
  readonly outcome: string;
}

const RUN_NAMES = [
  ["Background", "background analysis"],
  ["PrePromotion", "pre-promotion analysis"],
  ["PostPromotion", "post-promotion analysis"],
] as const;

/** As in Argo Rollouts, a step's inconclusive analysis is left behind, and any other inconclusive gate runs again. */
export function pauseEndingOf(rollout: Rollout): PauseEnding | undefined {
  const { spec, status = {} } = rollout;
  if (freezeOf(rollout) !== undefined && !isFullyPromoted(rollout)) return undefined;
  if (spec.paused)
    return { action: "clearSpecPaused", effect: "resume it", outcome: "resumed from the manual pause" };
  if (!isPaused(status) || status.abort || status.promoteFull || isFullyPromoted(rollout)) return undefined;

  const [steps, index] = [stepsOf(rollout), status.currentStepIndex ?? 0];
  const step = steps[index];
  const at = step ? ` at step ${index + 1} of ${steps.length}` : "";
  if (step?.analysis && runsNamedIn(status).Step?.status === "Inconclusive")
    return {
      action: "waiveStep",
      effect: `waive the inconclusive analysis${at} and go on, without a new run`,
      outcome: `waived the inconclusive analysis${at} and went on, without a new run`,
    };

  const gate = inconclusiveGate(rollout);
  return {
    action: "clearPauseConditions",
    effect: `end the pause${gate ? `, and run the inconclusive ${gate} again` : ""}`,
    outcome: `resumed from the pause${at}${gate ? `; the inconclusive ${gate} runs again` : ""}`,
  };
}

function inconclusiveGate({ status = {} }: Rollout): string | undefined {
  if (status.pauseConditions?.some(({ reason }) => reason === "InconclusiveExperiment")) return "experiment";
  return RUN_NAMES.find(([type]) => runsNamedIn(status)[type]?.status === "Inconclusive")?.[1];
}
