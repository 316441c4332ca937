import { hash } from "node:crypto";
import type { Owner, Workers } from "@slipway/workers";
import type { Task } from "@slipway/workers/task";
import { LRUCache } from "lru-cache";

const outputs = new LRUCache<string, object>({ max: 5000 });

/** Runs a task on a part of a manifest, unless it has been run on the same. So only a first pass waits for a worker. */
export async function runCached<Input, Output extends object>(
  task: Task<Input, Output>,
  input: Input,
  { workers, owner, signal }: { workers: Workers; owner: Owner; signal: AbortSignal },
): Promise<Output> {
  const key = hash("sha256", JSON.stringify([task.name, input]));
  const output =
    (outputs.get(key) as Output | undefined) ?? (await workers.offloadFor(owner, signal)(task, input));
  outputs.set(key, output);
  return output;
}
