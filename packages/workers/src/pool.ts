import { abortable, FairQueue } from "@slipway/async";
import { Lane } from "./lane.ts";
import { type Offload, type Task, TaskLimitError } from "./task.ts";
import { Usage } from "./usage.ts";
import { outputOf } from "./wire.ts";

/** The object that the work is done for. */
export interface Owner {
  readonly namespace?: string | undefined;
  readonly name: string;
}

export interface Workers {
  /** The function returned runs the owner's tasks, and rejects once the signal aborts. */
  offloadFor(owner: Owner, signal: AbortSignal): Offload;
}

export interface WorkerPoolOptions {
  /** A script that calls `serveTasks`. */
  readonly script: URL;
  /** The limit on each worker's heap. */
  readonly heapMiB: number;
  /**
   * For a service whose tasks are never urgent. It then has one worker, and starts another only once the waiting tasks
   * have not moved for this long. Starting one costs as much as hundreds of ordinary tasks.
   */
  readonly growAfterMs?: number;
}

/** A task that takes longer starts again at the low priority, so that long tasks never fill the light lane. */
const LIGHT_SECONDS = 2;

/**
 * Runs users' work in worker processes. A namespace has one task running at a time, so namespaces take turns, and so do the
 * objects in each. One that has used much time moves to workers of low priority, which leaves the others free.
 */
export class WorkerPool implements Workers {
  readonly #objects = new FairQueue({ perTenant: 1 });
  readonly #namespaces = new FairQueue({ perTenant: 1 });
  readonly #usage = new Usage();
  readonly #light: Lane;
  readonly #heavy: Lane;

  constructor({ growAfterMs, ...options }: WorkerPoolOptions) {
    const minWorkers = growAfterMs === undefined ? 2 : 1;
    this.#light = new Lane({ ...options, growAfterMs, minWorkers, maxWorkers: 4, niceness: 0 });
    this.#heavy = new Lane({ ...options, minWorkers: 0, maxWorkers: 2, niceness: 10 });
  }

  offloadFor({ namespace = "", name }: Owner, signal: AbortSignal): Offload {
    // Workers take a moment to start, which the caller can spend waiting for its input.
    if (!signal.aborted) this.#light.start();
    return (task, input) => {
      const inTurn = this.#objects.run(
        `${namespace}/${name}`,
        () => this.#namespaces.run(namespace, () => this.#run(namespace, task, input), signal),
        signal,
      );
      return abortable(inTurn, signal);
    };
  }

  async stop(): Promise<void> {
    await Promise.all([this.#light.stop(), this.#heavy.stop()]);
  }

  async #run<Input, Output>(namespace: string, task: Task<Input, Output>, input: Input): Promise<Output> {
    const { name, timeoutSeconds } = task;
    const isLight = !this.#usage.isHeavy(namespace, performance.now());
    // A task that was stopped reports no time, and counts as the most.
    let ms = Infinity;
    try {
      const result =
        (isLight ? await this.#light.run(task, input, LIGHT_SECONDS) : undefined) ??
        (await this.#heavy.run(task, input, timeoutSeconds));
      if (result === undefined) throw new TaskLimitError(`${name} took more than ${timeoutSeconds} s`);
      ms = result.ms;
      return outputOf(result);
    } finally {
      this.#usage.charge(namespace, ms, performance.now());
    }
  }
}
