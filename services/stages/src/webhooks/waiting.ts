import type { Promotion } from "@slipway/resources";
import { z } from "zod";
import { locationOf } from "./location.ts";

const WAITING_STEPS = new Set(["git-wait-for-pr", "git-merge-pr"]);

const output = z.object({ pr: z.object({ url: z.string() }) });

/**
 * The locations of the pull requests that a Promotion waits for, or is about to. The output of `git-open-pr` counts,
 * because a pull request can be merged before the step that waits for it has stored anything.
 */
export function awaitedPullRequests({ spec, status }: Promotion): string[] {
  if (status?.phase !== "Running") return [];
  const remaining = spec.steps?.slice(status.currentStep) ?? [];
  if (!remaining.some(({ uses = "" }) => WAITING_STEPS.has(uses))) return [];
  return Object.values(status.state ?? {}).flatMap((each) => {
    const { data } = output.safeParse(each);
    return data ? [locationOf(data.pr.url)] : [];
  });
}
