import { childSignal, sleep } from "@slipway/async";
import { type AnalysisRun, keyOf } from "@slipway/resources";
import type { Wake } from "@slipway/runtime";
import type { Report } from "./report.ts";
import type { RunState } from "./status.ts";

interface Task {
  readonly metricName: string;
  readonly isDryRun: boolean;
  /** Must not reject. */
  readonly measure: (signal: AbortSignal) => Promise<Report>;
}

interface Attempt extends Omit<Task, "measure"> {
  readonly runUid: string;
  /** Stops the attempt if it is still going, and forgets it. */
  readonly drop: () => void;
  report?: Report;
  /** The report has waited for the rest of its batch, and can be stored. */
  isReady?: boolean;
}

/**
 * How long a report waits for the measurements that started with it. They then cost one write, and a quick
 * Inconclusive does not end the run just before another metric's Failed.
 */
const BATCH_MS = 1000;

/**
 * The measurements being taken outside any pass, so that no pass waits for a provider. A report stays here
 * until it is known to be stored, so a failed write does not lose it.
 */
export class Background {
  readonly #attempts = new Map<string, Set<Attempt>>();
  #wake: Wake = () => {};

  onReport(wake: Wake): void {
    this.#wake = wake;
  }

  progressOf({ metadata, spec }: AnalysisRun): Pick<RunState, "reports" | "awaited"> {
    const key = keyOf(metadata);
    this.#drop(key, ({ runUid }) => runUid !== metadata.uid);
    const reports: Report[] = [];
    const awaited = new Set<string>();
    for (const { metricName, report, isReady } of this.#attempts.get(key) ?? []) {
      // A terminated run ends in this pass, so it takes every report at once.
      if (report && (isReady || spec.terminate)) reports.push(report);
      else awaited.add(metricName);
    }
    return { reports, awaited };
  }

  /** Whatever is not stored by the time `ownership` aborts is forgotten: the next owner measures again. */
  start({ metadata }: AnalysisRun, tasks: readonly Task[], ownership: AbortSignal): void {
    if (ownership.aborted) return;
    const key = keyOf(metadata);
    const started = tasks.map(({ measure, ...task }) => {
      const { signal, abort } = childSignal(ownership);
      const attempt: Attempt = { ...task, runUid: metadata.uid, drop: abort };
      this.#add(key, attempt, signal);
      return { attempt, signal, answer: measure(signal).then((report) => (attempt.report = report)) };
    });

    const allAnswered = Promise.all(started.map(({ answer }) => answer));
    for (const { attempt, signal, answer } of started) {
      void Promise.all([answer, Promise.race([allAnswered, sleep(BATCH_MS, signal)])]).then(() => {
        attempt.isReady = true;
        if (!signal.aborted) this.#wake(key, { urgent: !attempt.isDryRun && isBad(attempt.report) });
      });
    }
  }

  /** The function returned tells whether any measurement that is under way now has yet to be stored. */
  awaiting({ metadata }: AnalysisRun): () => boolean {
    const key = keyOf(metadata);
    const awaited = new WeakSet(this.#attempts.get(key) ?? []);
    return () => [...(this.#attempts.get(key) ?? [])].some((attempt) => awaited.has(attempt));
  }

  /** Whether a measurement that may end the run is waiting to be stored. */
  hasBadReport({ metadata }: AnalysisRun): boolean {
    return [...(this.#attempts.get(keyOf(metadata)) ?? [])].some(
      ({ report, isDryRun }) => !isDryRun && isBad(report),
    );
  }

  release(key: string, reports: readonly Report[]): void {
    const stored = new Set<Report | undefined>(reports);
    this.#drop(key, ({ report }) => stored.has(report));
  }

  cancel(key: string): void {
    this.#drop(key, () => true);
  }

  #add(key: string, attempt: Attempt, signal: AbortSignal): void {
    const attempts = (this.#attempts.get(key) ?? new Set<Attempt>()).add(attempt);
    this.#attempts.set(key, attempts);
    signal.addEventListener("abort", () => {
      attempts.delete(attempt);
      if (attempts.size === 0) this.#attempts.delete(key);
    });
  }

  #drop(key: string, which: (attempt: Attempt) => boolean): void {
    for (const attempt of this.#attempts.get(key) ?? []) if (which(attempt)) attempt.drop();
  }
}

function isBad(report: Report | undefined): boolean {
  const phase = report?.response.phase;
  return phase !== undefined && phase !== "Successful" && phase !== "Running";
}
