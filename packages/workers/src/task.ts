/** Work whose cost a user's input decides. It runs in a worker process. It may read files, and must change nothing. */
export interface Task<Input = never, Output = unknown> {
  /** Unique in its service. An error message begins with it, as in "updating the YAML file took more than…". */
  readonly name: string;
  readonly timeoutSeconds: number;
  /** Input and output are copied between processes, so they must be plain data: no functions or class instances. */
  readonly run: (input: Input) => Output | Promise<Output>;
}

/** Runs a task. An error that the task throws keeps only its name and its message. */
export type Offload = <Input, Output>(task: Task<Input, Output>, input: Input) => Promise<Output>;

/** A task was stopped at its limit of time or memory. */
export class TaskLimitError extends Error {
  override readonly name = "TaskLimitError";
}

export function defineTask<Input, Output>(
  name: string,
  run: (input: Input) => Output | Promise<Output>,
  { timeoutSeconds = 10 } = {},
): Task<Input, Output> {
  return { name, run, timeoutSeconds };
}
