import type { Task } from "@slipway/workers/task";
import { MATCH_SECRET } from "./clients/credentials/match.ts";
import { READ_CHART_INDEX } from "./clients/registries/chart-index.ts";
import { READ_DOCUMENT } from "./clients/registries/documents.ts";
import { CHECK_POLICIES, CHOOSE_POLICY } from "./reconcilers/projects/policy.ts";
import { EVALUATE_ARGS } from "./reconcilers/stages/arguments.ts";
import { READ_WINDOWS } from "./reconcilers/stages/windows.ts";
import { JUDGE_CRITERIA } from "./reconcilers/warehouses/criteria.ts";
import { FILTER_CANDIDATES, MATCH_PATHS, SELECT_REMOTE_TAGS } from "./reconcilers/warehouses/git/tasks.ts";
import { PARSE_SPEC } from "./reconcilers/warehouses/spec.ts";
import { SELECT_TAGS, SELECT_VERSIONS } from "./reconcilers/warehouses/tags.ts";
import { STEP_TASKS } from "./steps/tasks.ts";
import { READ_DELIVERY, SELECT_WAREHOUSES } from "./webhooks/tasks.ts";

/** All that this service runs in its workers. Each worker loads these, so keep their imports light. */
export const TASKS: readonly Task[] = [
  ...STEP_TASKS,
  CHECK_POLICIES,
  CHOOSE_POLICY,
  EVALUATE_ARGS,
  FILTER_CANDIDATES,
  JUDGE_CRITERIA,
  MATCH_PATHS,
  MATCH_SECRET,
  PARSE_SPEC,
  READ_CHART_INDEX,
  READ_DELIVERY,
  READ_DOCUMENT,
  READ_WINDOWS,
  SELECT_REMOTE_TAGS,
  SELECT_TAGS,
  SELECT_VERSIONS,
  SELECT_WAREHOUSES,
];
