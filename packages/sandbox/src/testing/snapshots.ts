import type { Snapshot } from "../demo/snapshot.ts";
import { readyPod } from "./objects.ts";

/** A Rollout of two replicas on its way from the version `old` to `new`. */
export function snapshot(
  status: object,
  podHashes: string[],
  runPhase?: string,
  ...measurements: object[]
): Snapshot {
  const strategy = { canary: { steps: [{ setWeight: 50 }] } };
  const finished = measurements.map((each, index) => ({ startedAt: `${index}`, finishedAt: "t", ...each }));
  return {
    rollout: {
      metadata: { generation: 2 },
      spec: { replicas: 2, strategy },
      status: { observedGeneration: "2", stableRS: "old", currentPodHash: "new", ...status },
    },
    pods: podHashes.map((hash) => ({
      ...readyPod(hash, { "rollouts-pod-template-hash": hash }),
      spec: { containers: [{ name: "app", image: `app:${hash}` }] },
    })),
    runs: runPhase
      ? [{ status: { phase: runPhase, metricResults: [{ name: "ok", measurements: finished }] } }]
      : [],
  } as unknown as Snapshot;
}
