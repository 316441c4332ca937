// An update makes progress only by beating its best pod counts, so a flapping pod cannot put off the deadline.
import { isPodReady, type RolloutStatus } from "@slipway/resources";
import { bestIn } from "../../progress/best.ts";
import { isRestartDone } from "../restart/index.ts";
import type { Resize } from "../sets/sizing.ts";
import { revisionsOf, type Update } from "../update.ts";

/** Counts of pods. Those without a revision in their name are the latest revision's. */
type Best = Record<
  "replicas" | "updated" | "ready" | "available" | "stableAvailable" | "restarted" | "old",
  number
>;

const RISING = ["updated", "ready", "available", "stableAvailable", "restarted"] as const;

export function countsNow(update: Update): Best {
  const { replicas, latest, stable } = update;
  return {
    replicas,
    updated: latest.pods,
    ready: latest.ready,
    available: latest.available,
    stableAvailable: stable.available,
    restarted: restartedPods(update),
    old: revisionsOf(update).reduce((sum, { pods }) => sum + pods, -latest.pods),
  };
}

export function storedBest(update: Update): Best | undefined {
  const stored = bestIn(update.rollout.status?.conditions);
  return stored && { ...countsNow(update), ...stored };
}

export function improves(best: Best, counts: Best): boolean {
  return RISING.some((count) => counts[count] > best[count]) || counts.old < best.old;
}

/** Whether these resizes ask for more new pods, or fewer old ones, than there have ever been. */
export function aboutToImprove(
  best: Best,
  { latest }: Update,
  resizes: readonly Resize[],
  old: number,
): boolean {
  return resizes.some(({ revision, size }) =>
    revision === latest
      ? size > Math.max(revision.size, best.updated)
      : size < revision.size && old - (revision.size - size) < best.old,
  );
}

export function bestOf(best: Best, counts: Best): Best {
  // The earlier counts may be out of reach with fewer replicas. Only a new low counts, as an autoscaler can flap too.
  if (counts.replicas < best.replicas) return counts;
  return {
    ...best,
    ...Object.fromEntries(RISING.map((count) => [count, Math.max(best[count], counts[count])])),
    old: Math.min(best.old, counts.old),
  };
}

/** Each stage of an update has a best of its own. */
export function stageOf({ currentStepIndex, stableRS, blueGreen, restartedAt }: RolloutStatus): string {
  const { activeSelector, previewSelector, scaleUpPreviewCheckPoint } = blueGreen ?? {};
  return [
    currentStepIndex,
    stableRS,
    restartedAt,
    activeSelector,
    previewSelector,
    Boolean(scaleUpPreviewCheckPoint),
  ].join();
}

function restartedPods(update: Update): number {
  const { restartAt } = update.rollout.spec;
  if (restartAt === undefined || isRestartDone(restartAt, update.status.restartedAt)) return 0;
  return revisionsOf(update)
    .flatMap(({ activePods }) => activePods ?? [])
    .filter((pod) => isPodReady(pod) && Date.parse(pod.metadata.creationTimestamp) >= Date.parse(restartAt))
    .length;
}
