import { retry, type RetryPolicy } from "@slipway/async";
import { ProgramError } from "@slipway/programs";
import { z } from "zod";
import { branchRef } from "../../clients/git/refs.ts";
import type { Repository } from "../../clients/git/repository.ts";
import { asCommitter } from "../../clients/git/signing.ts";
import type { ProviderName } from "../../clients/hosting/repository.ts";
import { normalizeGitUrl } from "../../model/repository-urls.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import type { Outcome, StepContext } from "../step.ts";
import { type Checkout, isNewCommit } from "./checkout.ts";
import { commitUrl } from "./commit-url.ts";
import { committerFor } from "./committer.ts";
import { refName, text } from "./config.ts";
import { isLocked, withLock } from "./lock.ts";
import { ownCommits } from "./own-commits.ts";

export const pushFields = {
  path: text,
  targetBranch: refName.optional(),
  generateTargetBranch: z.boolean().default(false),
  force: z.boolean().default(false),
  maxAttempts: z.int().min(1).default(10),
};

interface Config extends z.infer<z.ZodObject<typeof pushFields>> {
  readonly provider?: ProviderName | undefined;
}

export interface BranchUpdate {
  readonly branch: string;
  readonly commit: string;
  readonly isNew: boolean;
  readonly force: boolean;
}

/** Moves the server's branch. Resolves with its new head, or with the server's refusal. */
export type UpdateBranch = (update: BranchUpdate) => Promise<string | Error>;

export interface Push {
  readonly repository: Repository;
  readonly checkout: Checkout;
  readonly context: StepContext;
  /** Set if the update is a plain `git push`, which can be tried before the branch is fetched. */
  readonly triesFirst?: boolean;
}

type Result = { readonly commit: string } | { readonly error: string };

/** Somebody else pushed to the branch first. */
class LostRaceError extends Error {}

/** Rebases the checkout on the branch that the config asks for, and updates that branch, until no race is lost. */
export async function pushBranch(push: Push, config: Config, update: UpdateBranch): Promise<Outcome> {
  const { repository, checkout, context } = push;
  const { path, targetBranch, generateTargetBranch, maxAttempts, provider } = config;
  const generated = `kargo/promotion/${context.promotion.metadata.name}`;
  const branch = generateTargetBranch ? generated : targetBranch || checkout.branch;
  if (branch === undefined)
    throw new TerminalError(
      `${JSON.stringify(path)} is on no branch: set targetBranch or generateTargetBranch`,
    );

  const target = { branch, force: config.force || generateTargetBranch, update };
  const policy: RetryPolicy = {
    isRetryable: (error) => error instanceof LostRaceError,
    backoff: ({ failures }) => Math.min(1000 * 1.5 ** (failures - 1), 30_000),
    maxAttempts,
  };
  const { url } = repository.options.remote.address;
  const lock = `${normalizeGitUrl(url)} ${branch}`;
  // The push that is ahead of this one will have moved the branch.
  const triesFirst = push.triesFirst && !isLocked(lock);
  const attempt = async (number: number): Promise<Result> =>
    (triesFirst && number === 1 && (await fastForward(repository, branch))) ||
    rebaseAndPush(push, target, number);
  const result = await withLock(lock, context.signal, () => retry(attempt, policy, context.signal));
  return "error" in result
    ? { status: "Failed", message: result.error }
    : { status: "Succeeded", output: { ...result, branch, ...commitUrl(url, result.commit, provider) } };
}

/**
 * Pushes without asking where the branch is, since it has seldom moved. A branch that a new commit can be added to needs
 * no rebase, and cannot hold an earlier attempt's copy of it. Undefined if nothing was sent.
 */
async function fastForward(repository: Repository, branch: string): Promise<Result | undefined> {
  const commit = await repository.head();
  if (!isNewCommit(repository, commit)) return undefined;
  const refusal = await send(repository, `${commit}:${branchRef(branch)}`, false);
  if (refusal === undefined) return { commit };
  // Git's own refusal, as opposed to the server's, has no exit code of its own.
  if (/^ ! \[rejected\]/m.test(refusal.stderr)) return undefined;
  // The branch may be at an earlier push of ours, which the last fetch does not show.
  const theirs = await repository.fetchBranch(branch);
  if (theirs === undefined || (await repository.isAncestor(theirs, commit))) throw refusal;
  throw lostRace(branch, 1, refusal);
}

async function rebaseAndPush(
  push: Push,
  {
    branch,
    force,
    update,
  }: { readonly branch: string; readonly force: boolean; readonly update: UpdateBranch },
  attempt: number,
): Promise<Result> {
  const { repository } = push;
  const theirs = await repository.fetchBranch(branch);
  const pushed = theirs && (await alreadyPushed(push, theirs));
  if (pushed) return { commit: pushed };

  const conflicts = theirs === undefined || force ? [] : await rebase(push, theirs);
  if (conflicts.length > 0)
    return { error: `the changes conflict with those on ${branch}, in ${conflicts.join(", ")}` };

  const commit = await repository.head();
  const answer = commit === theirs ? commit : await update({ branch, commit, isNew: !theirs, force });
  if (typeof answer === "string") return { commit: answer };
  return failAfter(answer, repository, { branch, theirs, attempt });
}

/** Servers word a lost race in many ways, so it is recognised by the branch having moved from `theirs`. */
async function failAfter(
  refusal: Error,
  repository: Repository,
  {
    branch,
    theirs,
    attempt,
  }: { readonly branch: string; readonly theirs: string | undefined; readonly attempt: number },
): Promise<never> {
  if ((await repository.remoteHead(branch)) === theirs) throw refusal;
  throw lostRace(branch, attempt, refusal);
}

function lostRace(branch: string, attempts: number, cause: Error): LostRaceError {
  return new LostRaceError(`${branch} moved during each of ${attempts} attempts to push`, { cause });
}

/** The Promotion's newest commit on the branch, if all that it has committed is there already. */
async function alreadyPushed({ repository, context }: Push, theirs: string): Promise<string | undefined> {
  const there = await ownCommits(repository, context.promotion, [theirs]);
  if (there.length === 0) return undefined;
  const pushed = new Set(there.flatMap(({ trailers }) => trailers));
  const made = (await ownCommits(repository, context.promotion, ["HEAD"])).flatMap(
    ({ trailers }) => trailers,
  );
  return made.length > 0 && made.every((trailer) => pushed.has(trailer)) ? there[0]?.id : undefined;
}

/** Resolves with the paths that conflict, having changed nothing if there are any. */
async function rebase({ repository, checkout, context }: Push, onto: string): Promise<string[]> {
  if (await repository.isAncestor(onto, "HEAD")) return [];
  try {
    await asCommitter(await committerFor(checkout.author, context), context.signal, (call) =>
      repository.git(["rebase", "--quiet", "--autostash", onto], call),
    );
    return [];
  } catch (error) {
    const unmerged = await repository.git(["diff", "--name-only", "--diff-filter=U", "-z"]);
    // There is nothing to abort if it failed before it began.
    await repository.git(["rebase", "--abort"]).catch(() => undefined);
    if (unmerged === "") throw error;
    return unmerged.split("\0").slice(0, -1);
  }
}

export async function updateWithGit(
  repository: Repository,
  { branch, commit, force }: BranchUpdate,
): Promise<string | Error> {
  return (await send(repository, `${commit}:${branchRef(branch)}`, force)) ?? commit;
}

/** Resolves with the error if git could not push. */
export async function send(
  repository: Repository,
  refspec: string,
  force: boolean,
): Promise<ProgramError | undefined> {
  try {
    await repository.git(["push", "--quiet", "origin", force ? `+${refspec}` : refspec]);
    return undefined;
  } catch (error) {
    if (error instanceof ProgramError) return error;
    throw error;
  }
}
