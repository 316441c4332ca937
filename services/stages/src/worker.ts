// The entry point of this service's worker processes.
import { serveTasks } from "@slipway/workers/serve";
import { TASKS } from "./tasks.ts";

serveTasks(TASKS);
