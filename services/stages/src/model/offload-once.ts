import type { KubeObject } from "@slipway/resources";
import type { Workers } from "@slipway/workers";
import { type Task, TaskLimitError } from "@slipway/workers/task";
import { LRUCache } from "lru-cache";

/** A task may have passed its limit only because the machine was busy. */
export const RETRY_AFTER_LIMIT_MS = 300_000;

interface Subject {
  readonly object: KubeObject;
  /** Changes whenever the task's input does. */
  readonly version: string;
}

const results = new LRUCache<string, { readonly version: string; readonly output: Promise<unknown> }>({
  max: 100_000,
});

/** For a task that every pass over an object needs: it runs again only for a new version. */
export function offloadOnce<Input, Output>(
  task: Task<Input, Output>,
  input: Input,
  { object: { metadata }, version }: Subject,
  { workers, signal }: { readonly workers: Workers; readonly signal: AbortSignal },
): Promise<Output> {
  const key = `${task.name} ${metadata.uid}`;
  const known = results.get(key);
  if (known?.version === version) return known.output as Promise<Output>;

  // A Project is not in a namespace, but has the name of its own.
  const owner = { namespace: metadata.namespace ?? metadata.name, name: metadata.name };
  const output = workers.offloadFor(owner, signal)(task, input);
  results.set(key, { version, output });
  output.catch((error: unknown) => {
    if (error instanceof TaskLimitError) results.set(key, { version, output }, { ttl: RETRY_AFTER_LIMIT_MS });
    else results.delete(key);
  });
  return output;
}

/** For `catch`: gives the message of a task that was stopped at its limit, and rethrows any other error. */
export function limitMessage(error: unknown): string {
  if (error instanceof TaskLimitError) return error.message;
  throw error;
}
