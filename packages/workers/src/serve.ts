import { getPriority, setPriority } from "node:os";
import { deserialize } from "node:v8";
import workerpool from "workerpool";
import type { Task } from "./task.ts";
import { perform } from "./wire.ts";

const LOWEST_PRIORITY = 19;

/** The body of a service's worker script. Its one argument says how much to lower its priority. */
export function serveTasks(tasks: readonly Task[]): void {
  setPriority(Math.min(getPriority() + Number(process.argv[2]), LOWEST_PRIORITY));
  // Ctrl-C reaches the whole process group, but the service stops its workers itself.
  process.on("SIGINT", () => {});
  workerpool.worker({
    perform: (name: string, input: Uint8Array) => perform(tasks, name, deserialize(input)),
  });
}
