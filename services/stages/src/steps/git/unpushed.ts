// What a Promotion has changed in its checkouts.
import type { Repository } from "../../clients/git/repository.ts";
import { masked } from "../../expressions/masking.ts";
import { Secrets } from "../../expressions/secrets.ts";
import type { StepContext } from "../step.ts";
import { listCheckouts, openCheckout } from "./checkout.ts";
import { ownCommits } from "./own-commits.ts";

export interface Diff {
  readonly repository: string;
  readonly branch: string;
  readonly patch: string;
  readonly truncated: boolean;
}

const MAX_LENGTH = 2 ** 20;

/** Masked. With `uncommitted`, this stages every change. */
export async function unpushedChanges(context: StepContext, uncommitted: boolean): Promise<Diff[]> {
  const { secrets, offload, workspace } = context;
  // A diff puts a sign before each line, and may show only some of them.
  const lines = new Secrets(secrets.values.flatMap((value) => [value, ...value.split(/\s*\n\s*/)]));
  const checkouts = (await listCheckouts(workspace)).sort((a, b) => a.workTree.localeCompare(b.workTree));
  const diffs: Diff[] = [];
  let room = MAX_LENGTH;
  for (const checkout of checkouts) {
    const repository = await openCheckout(checkout, context);
    if (uncommitted) await repository.git(["add", "--all", "--sparse"]);
    const base = await baseOf(repository, context);
    const range = uncommitted ? ["--cached", base] : [base, "HEAD"];
    const whole = await repository.git(["diff", "--no-ext-diff", "--no-textconv", ...range, "--"]);
    if (whole === "") continue;

    // Cut between lines, since half a secret would not be recognised.
    const patch = whole.slice(0, whole.lastIndexOf("\n", room) + 1);
    room -= patch.length;
    const [url, branch, text] = await masked(
      [checkout.source.repoURL, checkout.branch ?? "", patch] as const,
      lines,
      offload,
    );
    diffs.push({ repository: url, branch, patch: text, truncated: patch !== whole });
  }
  return diffs;
}

/** What was there before the Promotion's first commit. */
async function baseOf(repository: Repository, { promotion }: StepContext): Promise<string> {
  const first = (await ownCommits(repository, promotion, ["HEAD"])).at(-1);
  if (first === undefined) return "HEAD";
  const parent = await repository.commitOf(`${first.id}^`);
  return parent ?? (await repository.git(["mktree"], { input: "" })).trim();
}
