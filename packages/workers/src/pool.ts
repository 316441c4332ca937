import { abortable, FairQueue } from "@slipway/async";
import { Lane } from "./lane.ts";
import type { Offload, Task } from "./task.ts";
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
}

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

  constructor(options: WorkerPoolOptions) {
    this.#light = new Lane({ ...options, minWorkers: 2, maxWorkers: 4, niceness: 0 });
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
    const lane = this.#usage.isHeavy(namespace, performance.now()) ? this.#heavy : this.#light;
    // A task that was stopped reports no time, and counts as the most.
    let ms = Infinity;
    try {
      const result = await lane.run(task, input);
      ms = result.ms;
      return outputOf(result);
    } finally {
      this.#usage.charge(namespace, ms, performance.now());
    }
  }
}
