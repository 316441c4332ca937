import { type ChildSignal, childSignal, messageOf, retry } from "@slipway/async";
import type { Rollout } from "@slipway/resources";
import type { Pass } from "@slipway/runtime";
import type { Workers } from "@slipway/workers";
import { TaskLimitError } from "@slipway/workers/task";
import { findInvalidPatterns, type PatternVerdict } from "./validation/patterns.ts";
import { patternsIn } from "./validation/routing.ts";

interface Check extends ChildSignal {
  /** The patterns, as JSON. */
  readonly input: string;
  verdict?: PatternVerdict;
}

const RETRY = { firstMs: 100, maxMs: 5000 };

/** Compiles the patterns of each Rollout's routes outside its passes, so that an abort never waits for a worker. */
export class PatternChecks {
  readonly #checks = new Map<string, Check>();
  readonly #workers: Workers;
  #wake: (key: string) => void = () => {};

  constructor(workers: Workers) {
    this.#workers = workers;
  }

  onVerdict(wake: (key: string) => void): void {
    this.#wake = wake;
  }

  /** Undefined while a worker is at it. The Rollout is woken when that has ended. */
  verdictOn(rollout: Rollout, { key, signal, log }: Pass): PatternVerdict | undefined {
    const patterns = patternsIn(rollout);
    const [input, last] = [JSON.stringify(patterns), this.#checks.get(key)];
    if (last?.input === input && !last.signal.aborted) return last.verdict;
    this.forget(key);
    if (patterns.length === 0) return { invalid: new Set() };

    const check: Check = { ...childSignal(signal), input };
    this.#checks.set(key, check);
    const compile = (): Promise<PatternVerdict> =>
      this.#workers.offloadFor(rollout.metadata, check.signal)(findInvalidPatterns, patterns);
    const isRetryable = (error: unknown): boolean => {
      if (check.signal.aborted || error instanceof TaskLimitError) return false;
      log.warn({ cause: messageOf(error) }, "cannot check the patterns of the routes; retrying");
      return true;
    };
    void retry(compile, { isRetryable, backoff: RETRY }, check.signal)
      .catch((error: unknown) => ({ error: messageOf(error) }))
      .then((verdict) => {
        check.verdict = verdict;
        if (!check.signal.aborted) this.#wake(key);
      });
    return undefined;
  }

  forget(key: string): void {
    this.#checks.get(key)?.abort();
    this.#checks.delete(key);
  }
}
