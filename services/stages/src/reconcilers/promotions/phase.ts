import type { Promotion } from "@slipway/resources";

export type FinalPhase = "Succeeded" | "Failed" | "Errored" | "Aborted";

const FINAL_PHASES: ReadonlySet<string | undefined> = new Set(["Succeeded", "Failed", "Errored", "Aborted"]);

export function isFinished({ status }: Pick<Promotion, "status">): boolean {
  return FINAL_PHASES.has(status?.phase);
}
