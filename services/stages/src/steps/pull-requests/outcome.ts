import type { Outcome, Output } from "../step.ts";
import type { PullRequest } from "../../clients/hosting/provider.ts";

export function outputOf({ id, url, state, commit }: PullRequest): Output {
  const merged = state === "merged";
  return { pr: { id, url, open: state === "open", merged }, ...(merged && { commit }) };
}

/** How a step ends once the pull request is merged or closed. Undefined while it is open. */
export function finalOutcome(pull: PullRequest): Outcome | undefined {
  const output = outputOf(pull);
  switch (pull.state) {
    case "merged":
      return { status: "Succeeded", output };
    case "closed":
      return { status: "Failed", message: `${pull.url} was closed without being merged`, output };
    case "open":
      return undefined;
  }
}
