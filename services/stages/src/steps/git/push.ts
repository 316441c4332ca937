import { retry, type RetryPolicy } from "@slipway/async";
import { ProgramError } from "@slipway/programs";
import { z } from "zod";
import { branchRef, tagRef } from "../../clients/git/refs.ts";
import type { Repository } from "../../clients/git/repository.ts";
import { asCommitter } from "../../clients/git/signing.ts";
import { PROVIDER_NAMES } from "../../clients/hosting/repository.ts";
import { normalizeGitUrl } from "../../model/repository-urls.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import { defineStep, type Outcome, type StepContext } from "../step.ts";
import { type Checkout, findCheckout, openCheckout } from "./checkout.ts";
import { commitUrl } from "./commit-url.ts";
import { committerFor } from "./committer.ts";
import { atMostOne, refName, text } from "./config.ts";
import { ownCommits } from "./own-commits.ts";
import { withLock } from "./lock.ts";

interface Push {
  readonly repository: Repository;
  readonly checkout: Checkout;
  readonly force: boolean;
  readonly maxAttempts: number;
  readonly context: StepContext;
}

type Result = { readonly commit: string } | { readonly error: string };

export const gitPush = defineStep({
  config: z
    .strictObject({
      path: text,
      targetBranch: refName.optional(),
      generateTargetBranch: z.boolean().default(false),
      tag: refName.optional(),
      force: z.boolean().default(false),
      maxAttempts: z.int().min(1).default(10),
      provider: z.enum(PROVIDER_NAMES).optional(),
    })
    .refine(
      ({ targetBranch, generateTargetBranch, tag }) => atMostOne(targetBranch, generateTargetBranch, tag),
      "may have only one of targetBranch, generateTargetBranch and tag",
    ),

  async run({ path, targetBranch, generateTargetBranch, tag, force, maxAttempts, provider }, context) {
    const checkout = await findCheckout(context.workspace, path);
    const repository = await openCheckout(checkout, context);
    const { address } = repository.options.remote;
    const push = { repository, checkout, force: force || generateTargetBranch, maxAttempts, context };
    const outcome = (result: Result, output = {}): Outcome =>
      "error" in result
        ? { status: "Failed", message: result.error }
        : {
            status: "Succeeded",
            output: { ...result, ...output, ...commitUrl(address.url, result.commit, provider) },
          };
    if (tag) return outcome(await pushTag(push, tag), checkout.branch ? { branch: checkout.branch } : {});

    const generated = `kargo/promotion/${context.promotion.metadata.name}`;
    const branch = generateTargetBranch ? generated : targetBranch || checkout.branch;
    if (branch === undefined)
      throw new TerminalError(
        `${JSON.stringify(path)} is on no branch: set targetBranch or generateTargetBranch`,
      );
    const key = `${normalizeGitUrl(address.url)} ${branch}`;
    return outcome(await withLock(key, context.signal, () => pushBranch(push, branch)), { branch });
  },
});

async function pushTag({ repository, force }: Push, tag: string): Promise<Result> {
  const ref = tagRef(tag);
  const commit = await repository.commitOf(ref);
  if (commit === undefined) throw new TerminalError(`there is no tag ${tag} to push: git-tag makes one`);
  const rejection = await send(repository, `${ref}:${ref}`, force);
  if (rejection === undefined) return { commit };

  if (force || !(await repository.remoteTags()).has(tag)) throw rejection;
  await repository.fetch([`+${ref}:${ref}`]);
  const theirs = await repository.commitOf(ref);
  if (theirs === commit) return { commit };
  throw new TerminalError(`the tag ${tag} is already on commit ${theirs}; force moves it`);
}

/** Somebody else pushed to the branch first. */
class LostRaceError extends Error {}

function pushBranch(push: Push, branch: string): Promise<Result> {
  const policy: RetryPolicy = {
    isRetryable: (error) => error instanceof LostRaceError,
    backoff: ({ failures }) => Math.min(1000 * 1.5 ** (failures - 1), 30_000),
    maxAttempts: push.maxAttempts,
  };
  return retry((attempt) => rebaseAndPush(push, branch, attempt), policy, push.context.signal);
}

async function rebaseAndPush(push: Push, branch: string, attempt: number): Promise<Result> {
  const { repository, force } = push;
  const theirs = await repository.fetchBranch(branch);
  const pushed = theirs && (await alreadyPushed(push, theirs));
  if (pushed) return { commit: pushed };

  const conflicts = theirs === undefined || force ? [] : await rebase(push, theirs);
  if (conflicts.length > 0)
    return { error: `the changes conflict with those on ${branch}, in ${conflicts.join(", ")}` };

  const commit = await repository.head();
  const rejection =
    commit === theirs ? undefined : await send(repository, `${commit}:${branchRef(branch)}`, force);
  if (rejection === undefined) return { commit };
  // Servers word a lost race in many ways, so it is recognised by the branch having moved.
  if ((await repository.remoteHead(branch)) === theirs) throw rejection;
  throw new LostRaceError(`${branch} moved during each of ${attempt} attempts to push`, { cause: rejection });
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

/** Resolves with the error if git could not push. */
async function send(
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
