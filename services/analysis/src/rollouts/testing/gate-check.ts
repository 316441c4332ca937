// Checks that no revision becomes stable without its gates, a recorded waiver, or having been stable before. It keeps
// its own history, so that it does not depend on what the planner stores.
import assert from "node:assert";
import { POD_HASH_LABEL } from "@slipway/resources";
import { pauseMs } from "../spec.ts";
import { waiversOf } from "../waivers.ts";
import type { World } from "./world.ts";

/** For `world.onWrite`. */
export function gateCheck(world: World) {
  const stables = [world.status.stableRS];
  /** Whether the newest run of each gate has passed by itself, by `hash/type/step`. Runs get deleted. */
  const passed = new Map<string, boolean>();
  const seen = new Map<string, number>();

  function noteRuns() {
    for (const { metadata, spec, status } of world.runs) {
      const { labels, uid } = metadata;
      const key = `${labels[POD_HASH_LABEL]}/${labels["rollout-type"]}/${labels["step-index"]}`;
      const age = Number(uid.slice("uid-".length));
      if (age < (seen.get(key) ?? 0)) continue;
      seen.set(key, age);
      passed.set(key, status?.phase === "Successful" && !spec.terminate);
    }
  }

  /** The planner grants a rollback by itself, so that waiver excuses nothing here. */
  const isWaived = (step) =>
    waiversOf(world.status).some(
      (waiver) => waiver.cause === "FullPromotion" || (waiver.cause !== "Rollback" && waiver.step === step),
    );

  function assertPassed(hash, type, step?) {
    assert(
      passed.get(`${hash}/${type}/${step}`) || isWaived(step),
      `the ${type} gate ${step ?? ""} was not passed`,
    );
  }

  /** Each pause step that a write goes past has been resumed, has run out, or is waived. */
  function assertPausesEnded(before, steps) {
    const { currentPodHash, currentStepIndex: to = 0 } = world.status;
    const from = before.currentPodHash === currentPodHash ? (before.currentStepIndex ?? 0) : 0;
    const pauses = before.pauseConditions ?? [];
    const began = Date.parse(pauses.find(({ reason }) => reason === "CanaryPauseStep")?.startTime);
    const isResumed = before.controllerPause && pauses.length === 0;
    for (const [index, { pause }] of steps.entries()) {
      if (!pause || index < from || index >= to) continue;
      const hasEnded = index === from && (isResumed || world.now >= began + pauseMs(pause.duration ?? ""));
      assert(hasEnded || isWaived(index), `the pause at step ${index} was cut short`);
    }
  }

  const hasPods = (hash) => world.all("Pod").some(({ metadata }) => metadata.labels[POD_HASH_LABEL] === hash);
  const isStableLeft = () =>
    hasPods(stables.at(-1)) || world.get("ReplicaSet", `web-${stables.at(-1)}`) !== undefined;

  return (write) => {
    noteRuns();
    const before = world.status;
    const background = world.get("AnalysisRun", before.canary?.currentBackgroundAnalysisRunStatus?.name);
    return () => {
      const { canary, blueGreen } = world.rollout.spec.strategy;
      const isOnTrial = (hash) => !stables.includes(hash) && isStableLeft() && !before.promoteFull;
      const isSwitch = write.verb === "pin" && write.service === "active";
      if (isSwitch && blueGreen.prePromotionAnalysis && isOnTrial(world.selected("active")))
        assertPassed(world.selected("active"), "PrePromotion");
      if (isOnTrial(world.status.currentPodHash)) assertPausesEnded(before, canary?.steps ?? []);

      const hash = world.status.stableRS;
      if (hash === undefined || hash === stables.at(-1)) return;
      if (!stables.includes(hash) && isStableLeft()) {
        for (const [index, step] of (canary?.steps ?? []).entries())
          if (step.analysis) assertPassed(hash, "Step", index);
        if (blueGreen?.postPromotionAnalysis) assertPassed(hash, "PostPromotion");
        const isAgainst = background?.status?.phase === "Failed" || background?.spec.terminate;
        assert(before.promoteFull || !isAgainst, "the background analysis had failed, or was cut short");
        if (canary?.analysis) assertPassed(hash, "Background");
      }
      stables.push(hash);
    };
  };
}
