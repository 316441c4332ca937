import { type AnalysisRun, isCompleted, keyOf } from "@slipway/resources";
import type { Background } from "./background.ts";

interface Progress {
  readonly uid: string;
  /** Why the last pass failed, if it did. */
  readonly failure?: string | undefined;
  /**
   * For a run that this replica has taken over, whose last owner may have failed to store a result: whether the
   * measurements that were due then are still to be stored. Undefined until a pass has started them.
   */
  readonly isResuming?: (() => boolean) | undefined;
}

interface BacklogPorts {
  readonly background: Background;
  /** Whether this replica reconciles the run. */
  readonly isOurs: (run: AnalysisRun) => boolean;
  /** The newest copy that this replica has of the run. */
  readonly latest: (run: AnalysisRun) => AnalysisRun | undefined;
}

/** Nothing is written when a run catches up, so a gate that waits for it looks again after this long. */
export const BACKLOG_POLL_MS = 400;

/** Knows the runs whose status may lack a result. No gate may be passed on such a status. */
export class Backlog {
  readonly #runs = new Map<string, Progress>();
  readonly #ports: BacklogPorts;

  constructor(ports: BacklogPorts) {
    this.#ports = ports;
  }

  isBehind(run: AnalysisRun): boolean {
    const { background, isOurs, latest } = this.#ports;
    if (isCompleted(run.status?.phase) || !isOurs(run)) return false;
    const { failure, isResuming = (): boolean => true } = this.#progressOf(run);
    // The verdict may have been stored since the caller read the run.
    const hasEnded = isCompleted(latest(run)?.status?.phase);
    return hasEnded || failure !== undefined || isResuming() || background.hasBadReport(run);
  }

  /** Why the last pass over the run failed, if it did. */
  failureOf(run: AnalysisRun): string | undefined {
    return this.#progressOf(run).failure;
  }

  recordFailure(run: AnalysisRun, failure: string): void {
    this.#runs.set(keyOf(run.metadata), { ...this.#progressOf(run), failure });
  }

  recordSuccess(run: AnalysisRun): void {
    const { uid, isResuming = this.#ports.background.awaiting(run) } = this.#progressOf(run);
    this.#runs.set(keyOf(run.metadata), { uid, isResuming });
  }

  forget(key: string): void {
    this.#runs.delete(key);
  }

  #progressOf({ metadata, status }: AnalysisRun): Progress {
    const { uid } = metadata;
    const known = this.#runs.get(keyOf(metadata));
    if (known?.uid === uid) return known;
    return status?.startedAt === undefined ? { uid, isResuming: () => false } : { uid };
  }
}
