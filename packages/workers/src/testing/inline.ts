import { serialize } from "node:v8";
import type { Workers } from "../pool.ts";
import type { Offload, Task } from "../task.ts";
import { outputOf, perform } from "../wire.ts";

/** A stand-in for the pool, for unit tests: a worker cannot load TypeScript. It has no limits. */
export function inlineWorkers(tasks: readonly Task[]): Workers & { readonly offload: Offload } {
  const offload: Offload = async ({ name }, input) => {
    // Throws for what could not be sent to a worker.
    serialize(input);
    return outputOf(await perform(tasks, name, input));
  };
  return { offload, offloadFor: () => offload };
}
