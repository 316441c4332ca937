import { type AnalysisRun, isCompleted, keyOf } from "@slipway/resources";
import type { Background } from "./background.ts";

/** "resuming" is for a run that this replica has taken over, whose last owner may have failed to store a result. */
type Progress = "current" | "resuming" | { readonly failure: string };

/** Nothing is written when a run catches up, so a gate that waits for it looks again after this long. */
export const BACKLOG_POLL_MS = 400;

/** Knows the runs whose stored status may lack a result. No gate may be passed on such a status. */
export class Backlog {
  readonly #runs = new Map<string, { readonly uid: string; readonly progress: Progress }>();
  readonly #background: Background;
  readonly #isOurs: (run: AnalysisRun) => boolean;

  /** `isOurs` tells whether this replica reconciles a run. */
  constructor(background: Background, isOurs: (run: AnalysisRun) => boolean) {
    this.#background = background;
    this.#isOurs = isOurs;
  }

  isBehind(run: AnalysisRun): boolean {
    if (isCompleted(run.status?.phase) || !this.#isOurs(run)) return false;
    return this.#progressOf(run) !== "current" || this.#background.hasBadReport(run);
  }

  /** Why the last pass over the run failed, if it did. */
  failureOf(run: AnalysisRun): string | undefined {
    const progress = this.#progressOf(run);
    return typeof progress === "object" ? progress.failure : undefined;
  }

  recordFailure(run: AnalysisRun, failure: string): void {
    this.#set(run, { failure });
  }

  recordSuccess(run: AnalysisRun, { storedReports }: { storedReports: boolean }): void {
    const isResuming =
      this.#progressOf(run) === "resuming" && !storedReports && this.#background.isMeasuring(run);
    this.#set(run, isResuming ? "resuming" : "current");
  }

  forget(key: string): void {
    this.#runs.delete(key);
  }

  #set({ metadata }: AnalysisRun, progress: Progress): void {
    this.#runs.set(keyOf(metadata), { uid: metadata.uid, progress });
  }

  #progressOf({ metadata, status }: AnalysisRun): Progress {
    const known = this.#runs.get(keyOf(metadata));
    if (known?.uid === metadata.uid) return known.progress;
    return status?.startedAt === undefined ? "current" : "resuming";
  }
}
