// What a Promotion has changed in its checkouts.
import { relative } from "node:path";
import type { Repository } from "../../clients/git/repository.ts";
import { masked } from "../../expressions/masking.ts";
import type { StepContext } from "../step.ts";
import { contains, listCheckouts, openCheckout } from "./checkout.ts";
import { ownCommits } from "./own-commits.ts";
import { showDiffTask } from "./show-diff.ts";

export interface Diff {
  readonly repository: string;
  readonly branch: string;
  readonly patch: string;
  readonly truncated: boolean;
}

const MAX_LENGTH = 2 ** 20;
const WHOLE_FILES = `--unified=${2 ** 29}`;

/** Masked. It counts what has been committed, and what is under the paths that are about to be. */
export async function unpushedChanges(context: StepContext, toCommit: readonly string[]): Promise<Diff[]> {
  const { secrets, offload, workspace } = context;
  const checkouts = (await listCheckouts(workspace)).sort((a, b) => a.workTree.localeCompare(b.workTree));
  const paths = await Promise.all(toCommit.map((path) => workspace.resolve(path)));
  const diffs: Diff[] = [];
  let room = MAX_LENGTH;
  for (const checkout of checkouts) {
    const repository = await openCheckout(checkout, context);
    for (const path of paths.filter((each) => contains(checkout.workTree, each))) {
      const part = relative(checkout.workTree, path);
      await repository.git(["add", "--all", "--sparse", ...(part ? ["--", `:(top,literal)${part}`] : [])]);
    }
    const base = await baseOf(repository, context);
    const raw = await repository.git([
      "diff",
      "--no-ext-diff",
      "--no-textconv",
      WHOLE_FILES,
      "--cached",
      base,
      "--",
    ]);
    if (raw === "") continue;

    const whole = await offload(showDiffTask, { patch: raw, secrets: secrets.values });
    const patch = whole.slice(0, whole.lastIndexOf("\n", room) + 1);
    room -= patch.length;
    const [url, branch] = await masked(
      [checkout.source.repoURL, checkout.branch ?? ""] as const,
      secrets,
      offload,
    );
    diffs.push({ repository: url, branch, patch, truncated: patch !== whole });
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
