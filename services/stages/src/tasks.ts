import type { Task } from "@slipway/workers/task";
import { STEP_TASKS } from "./steps/tasks.ts";

/** All that this service runs in its workers. Each worker loads these, so keep their imports light. */
export const TASKS: readonly Task[] = [...STEP_TASKS];
