import { fileURLToPath } from "node:url";
import { serialize } from "node:v8";
import workerpool, { type Pool } from "workerpool";
import { Gate } from "./gate.ts";
import { type Task, TaskLimitError } from "./task.ts";
import type { Result } from "./wire.ts";

export interface LaneOptions {
  readonly script: URL;
  readonly heapMiB: number;
  /** How many workers start at the first use. More start when these are busy. */
  readonly minWorkers: number;
  readonly maxWorkers: number;
  /** How long they must all be busy with their present tasks first. Not at all by default. */
  readonly growAfterMs?: number | undefined;
  /** How much to lower the workers' scheduling priority, as with `nice`. */
  readonly niceness: number;
}

/** Idle workers are stopped, so that a service at rest gives their memory back. */
const IDLE_MS = 120_000;
/** How V8 ends a process that is out of memory. The library gives the signal only in its message. */
const OUT_OF_MEMORY = /signalCode: `SIG(ABRT|TRAP)`/;

/**
 * A few workers of one priority, which take tasks in the order that they come. They are processes, because a thread
 * that passes its memory limit with one large allocation takes the whole service down.
 */
export class Lane {
  readonly #options: LaneOptions;
  #pool: Pool | undefined;
  #gate: Gate | undefined;
  #idleTimer: NodeJS.Timeout | undefined;

  constructor(options: LaneOptions) {
    this.#options = options;
  }

  start(): Pool {
    const { script, heapMiB, minWorkers, maxWorkers, niceness } = this.#options;
    clearTimeout(this.#idleTimer);
    this.#idleTimer = setTimeout(() => this.#stopIfIdle(), IDLE_MS).unref();
    return (this.#pool ??= workerpool.pool(fileURLToPath(script), {
      workerType: "process",
      minWorkers,
      maxWorkers,
      // A task cannot answer a request to stop, so there is nothing to wait for.
      workerTerminateTimeout: 1,
      forkArgs: [String(niceness)],
      forkOpts: {
        // V8's own threads would not have the lowered priority.
        execArgv: [`--max-old-space-size=${heapMiB}`, "--single-threaded-gc"],
        env: { TZ: process.env["TZ"] },
        serialization: "advanced",
        // A crash report would not be JSON, like the rest of the log.
        silent: true,
      },
    }));
  }

  /** Gives undefined if the task was stopped after `seconds`. */
  async run(task: Task, input: unknown, seconds: number): Promise<Result | undefined> {
    // Serialised here, because input that cannot be sent would leave the library's worker busy for ever.
    const bytes = serialize(input);
    const pool = this.start();
    const attempt = async (): Promise<Result | undefined> => {
      // The library would start a worker again.
      if (pool !== this.#pool) throw new Error("the workers have stopped");
      return this.#attempt(pool, task, bytes, seconds).catch((error: unknown) => {
        // Somebody may have killed the worker, perhaps while it was idle. A task is pure, so it can run again.
        if (error instanceof workerpool.TerminateError && pool === this.#pool)
          return this.#attempt(pool, task, bytes, seconds);
        throw error;
      });
    };
    const { minWorkers: min, maxWorkers: max, growAfterMs } = this.#options;
    if (growAfterMs === undefined) return attempt();
    return (this.#gate ??= new Gate({ min, max, growAfterMs })).run(attempt);
  }

  async stop(): Promise<void> {
    const pool = this.#pool;
    this.#pool = undefined;
    this.#gate = undefined;
    clearTimeout(this.#idleTimer);
    await pool?.terminate(true);
  }

  async #attempt(pool: Pool, { name }: Task, input: Buffer, seconds: number): Promise<Result | undefined> {
    try {
      return await pool.exec("perform", [name, input]).timeout(seconds * 1000);
    } catch (error) {
      if (error instanceof workerpool.Promise.TimeoutError) return undefined;
      if (error instanceof workerpool.TerminateError && OUT_OF_MEMORY.test(error.message))
        throw new TaskLimitError(`${name} needs more than ${this.#options.heapMiB} MiB of memory`);
      throw error;
    }
  }

  #stopIfIdle(): void {
    if (this.#pool?.stats().busyWorkers) this.#idleTimer?.refresh();
    else void this.stop();
  }
}
