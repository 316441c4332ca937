// What the steps that a dry run has not reached mean for its diff.
import { STEPS } from "../../steps/index.ts";
import type { NamedStep } from "./tasks.ts";

const LEAVE_FILES_ALONE = ["git-commit", "git-tag", "compose-output", "fail"];

export interface StepsLeft {
  /** Those that would commit the files as they are now. */
  readonly commits: readonly NamedStep[];
  /** Whether files would still change, and then be committed. */
  readonly isPartial: boolean;
}

export function readStepsLeft(steps: readonly NamedStep[]): StepsLeft {
  const edit = steps.findIndex(({ uses }) => STEPS.get(uses)?.isLocal && !LEAVE_FILES_ALONE.includes(uses));
  const [before, after] = edit < 0 ? [steps, []] : [steps.slice(0, edit), steps.slice(edit)];
  return { commits: before.filter(isCommit), isPartial: after.some(isCommit) };
}

function isCommit({ uses }: NamedStep): boolean {
  return uses === "git-commit";
}
