// What passes between the pool and a worker.
import { messageOf } from "@slipway/async";
import type { Task } from "./task.ts";

export type Result = { readonly ms: number } & (
  { readonly output: unknown } | { readonly error: { readonly name: string; readonly message: string } }
);

export async function perform(tasks: readonly Task[], name: string, input: unknown): Promise<Result> {
  const startedAt = performance.now();
  try {
    const task = tasks.find((each) => each.name === name);
    if (task === undefined) throw new Error(`the service has no task "${name}"`);
    const output = await task.run(input as never);
    return { output, ms: performance.now() - startedAt };
  } catch (cause) {
    const error = { name: cause instanceof Error ? cause.name : "Error", message: messageOf(cause) };
    return { error, ms: performance.now() - startedAt };
  }
}

export function outputOf<Output>(result: Result): Output {
  if ("error" in result) throw Object.assign(new Error(result.error.message), { name: result.error.name });
  return result.output as Output;
}
