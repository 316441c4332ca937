import type { AnalysisRun } from "@slipway/resources";

/** When a completed run is to be deleted: just after its time to live has passed. */
export function expiresAt({ spec: { ttlStrategy = {} }, status }: AnalysisRun): number | undefined {
  const { secondsAfterCompletion, secondsAfterFailure, secondsAfterSuccess } = ttlStrategy;
  const seconds =
    (status?.phase === "Successful" ? secondsAfterSuccess : undefined) ??
    (status?.phase === "Failed" ? secondsAfterFailure : undefined) ??
    secondsAfterCompletion;
  if (seconds === undefined || !status?.completedAt) return undefined;
  return Date.parse(status.completedAt) + seconds * 1000 + 1;
}
