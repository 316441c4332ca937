import type { Task } from "@slipway/workers/task";
import { TRIM_REPLY } from "../clients/hosting/trim-reply.ts";
import { renderTemplates } from "../expressions/evaluation.ts";
import { maskTask } from "../expressions/masking.ts";
import { extractionTask } from "./archives/extraction.ts";
import { outcomeTask } from "./control/http-outcome.ts";
import { FILE_TASKS } from "./files/tasks.ts";
import { showDiffTask } from "./git/show-diff.ts";
import { MANIFEST_TASKS } from "./oci/manifest.ts";
import { RENDER_TASKS } from "./render/tasks.ts";

/** All that Promotions run in workers. */
export const STEP_TASKS: readonly Task[] = [
  renderTemplates,
  maskTask,
  outcomeTask,
  TRIM_REPLY,
  extractionTask,
  showDiffTask,
  ...FILE_TASKS,
  ...MANIFEST_TASKS,
  ...RENDER_TASKS,
];
