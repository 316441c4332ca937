import { isCompleted, type Rollout, type RolloutPhase, type RolloutStatus } from "@slipway/resources";
import { restartBlockOf } from "../restart/budgets.ts";
import { isRestartDone } from "../restart/index.ts";
import { blueGreenOf, isRouted, replicasOf, stepsOf } from "../spec.ts";
import { conditionOf } from "./conditions.ts";
import { exposureOf } from "./exposure.ts";
import { manualHold } from "../update.ts";
import { zeroHold } from "../zero.ts";

/** The summary that Argo CD and kubectl plugins show. */
export function phaseOf(
  rollout: Rollout,
  status: RolloutStatus,
  isRelabelled = true,
): { phase: RolloutPhase; message: string | undefined } {
  const progress = conditionOf(status, "Progressing");
  const failed =
    progress?.reason === "RolloutAborted" || progress?.reason === "ProgressDeadlineExceeded"
      ? progress
      : undefined;
  const error = conditionOf(status, "InvalidSpec") ?? failed;
  if (error !== undefined) {
    const exposure = exposureOf(rollout, status);
    return {
      phase: "Degraded",
      message: `${error.reason}: ${error.message}${exposure ? `; ${exposure}` : ""}`,
    };
  }

  const overwritten = conditionOf(status, "RouteOverwritten")?.message;
  const pause =
    manualHold({ rollout, status }) ?? status.pauseConditions?.[0]?.reason ?? zeroHold({ rollout, status });
  if (pause !== undefined)
    return { phase: "Paused", message: overwritten ? `${pause}; ${overwritten}` : pause };

  const message =
    awaited(rollout, status) ?? (isRelabelled ? undefined : "pods are getting the stable metadata");
  return { phase: message === undefined ? "Healthy" : "Progressing", message: overwritten ?? message };
}

function awaited(rollout: Rollout, status: RolloutStatus): string | undefined {
  const { restartAt } = rollout.spec;
  const {
    replicas = 0,
    updatedReplicas = 0,
    availableReplicas = 0,
    currentPodHash,
    stableRS,
    blueGreen,
  } = status;
  if (restartAt !== undefined && !isRestartDone(restartAt, status.restartedAt))
    return ["rollout is restarting", restartBlockOf(status)].filter(Boolean).join(": ");
  if (updatedReplicas < replicasOf(rollout)) return "more replicas need to be updated";
  if (availableReplicas < updatedReplicas) return "updated replicas are still becoming available";

  if (blueGreenOf(rollout)) {
    if (blueGreen?.activeSelector !== currentPodHash) return "active service cutover pending";
    if (stableRS === currentPodHash) return undefined;
    const run = blueGreen?.postPromotionAnalysisRunStatus;
    return run && !isCompleted(run.status)
      ? "waiting for analysis to complete"
      : "waiting for post-promotion verification to complete";
  }
  if (!isRouted(rollout) && replicas > updatedReplicas) return "old replicas are pending termination";
  if (stableRS === currentPodHash) return undefined;
  const isAtEnd = (status.currentStepIndex ?? 0) >= stepsOf(rollout).length;
  return isAtEnd && status.canary?.currentBackgroundAnalysisRunStatus
    ? "waiting for the background analysis to measure"
    : "waiting for all steps to complete";
}
