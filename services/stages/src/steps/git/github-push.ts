import { messageOf } from "@slipway/async";
import { z } from "zod";
import { withCredentialHint } from "../../clients/credentials/credential.ts";
import { Repository } from "../../clients/git/repository.ts";
import type { Person } from "../../clients/git/signing.ts";
import { connectToGitData, type GitData } from "../../clients/github/git-data.ts";
import { HostRejection } from "../../clients/hosting/errors.ts";
import { repositoryAt } from "../../clients/hosting/repository.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import { defineStep, type Outcome } from "../step.ts";
import { findCheckout, openCheckout } from "./checkout.ts";
import { committerFor } from "./committer.ts";
import { atMostOne } from "./config.ts";
import { hostAccess, OUTAGE_TIMEOUT_MS, outlastingOutages } from "./host-access.ts";
import { planCopy } from "./plan-copy.ts";
import { type BranchUpdate, type Push, pushBranch, pushFields, send, updateWithGit } from "./push-branch.ts";
import { unpushedCommits } from "./unpushed-commits.ts";

const CLEANUP_MS = 10_000;

const UNSIGNED = "GitHub signed no commit, because the committer has no signing key";

export const githubPush = defineStep({
  config: z
    .strictObject({ ...pushFields, insecureSkipTLSVerify: z.boolean().default(false) })
    .refine(
      ({ targetBranch, generateTargetBranch }) => atMostOne(targetBranch, generateTargetBranch),
      "may have only one of targetBranch and generateTargetBranch",
    ),
  timeoutMs: OUTAGE_TIMEOUT_MS,

  run: (config, context) =>
    outlastingOutages(context, async (): Promise<Outcome> => {
      const checkout = await findCheckout(context.workspace, config.path);
      const push = { repository: await openCheckout(checkout, context), checkout, context };
      const signer = await committerFor(checkout.author, context);
      const insecure = config.insecureSkipTLSVerify || checkout.source.insecureSkipTLSVerify === true;
      const outcome = await pushBranch(push, { ...config, provider: "github" }, (update) =>
        signer.signingKey
          ? updateWithCopies(push, update, signer, insecure)
          : updateWithGit(push.repository, update),
      );
      if (outcome.status !== "Succeeded") return outcome;

      await followCopy(push.repository, String(outcome.output?.branch), String(outcome.output?.commit));
      return signer.signingKey ? outcome : { ...outcome, message: UNSIGNED };
    }),
});

/** Has GitHub copy the new commits, which signs the trusted ones, and puts the copies on the branch. */
async function updateWithCopies(
  push: Push,
  update: BranchUpdate,
  signer: Person,
  insecure: boolean,
): Promise<string | Error> {
  const { branch, commit, isNew, force } = update;
  const commits = await unpushedCommits(push.repository, commit, signer);
  if (!commits.some(({ isTrusted }) => isTrusted)) return updateWithGit(push.repository, update);

  const github = await connect(push, insecure);
  const copies = new Map<string, string>();
  await whileStaged(push, commit, async () => {
    for (const each of commits) {
      const copy = planCopy(each, copies, signer);
      if (copy) copies.set(each.id, await github.createCommit(copy));
    }
  });
  const head = copies.get(commit) ?? commit;
  try {
    await (isNew ? github.createBranch(branch, head) : github.moveBranch(branch, head, force));
    return head;
  } catch (error) {
    if (error instanceof HostRejection) return error;
    throw error;
  }
}

async function connect({ checkout, context }: Push, insecure: boolean): Promise<GitData> {
  const { repoURL } = checkout.source;
  const access = await hostAccess(repoURL, insecure, context);
  if (access.token === undefined)
    throw new TerminalError(
      withCredentialHint("GitHub's API needs a token or a GitHub App", access.credential),
    );
  return connectToGitData(repositoryAt(repoURL), access);
}

/** The API can refer only to files that GitHub has, so they are pushed to a ref that is not a branch. */
async function whileStaged(
  { repository, context }: Push,
  commit: string,
  work: () => Promise<void>,
): Promise<void> {
  const ref = `refs/slipway/staging/${context.promotion.metadata.uid}`;
  const rejection = await send(repository, `${commit}:${ref}`, true);
  if (rejection) throw rejection;
  try {
    await work();
  } finally {
    // With its own signal, so that a terminated Promotion leaves nothing behind either.
    await new Repository({ ...repository.options, signal: AbortSignal.timeout(CLEANUP_MS) })
      .git(["push", "--quiet", "origin", `:${ref}`])
      .catch((error: unknown) =>
        context.log.warn({ ref, cause: messageOf(error) }, "cannot delete a staging ref"),
      );
  }
}

/** Moves the checkout to GitHub's copy of its commit, so that a later tag or commit builds on that. */
async function followCopy(repository: Repository, branch: string, pushed: string): Promise<void> {
  if (pushed === (await repository.head())) return;
  await repository.fetchBranch(branch);
  await repository.fetchCommit(pushed);
  const hasSameFiles = (await repository.ask(["diff-tree", "--quiet", "HEAD", pushed, "--"])) !== undefined;
  if (hasSameFiles) await repository.git(["reset", "--quiet", "--soft", pushed]);
}
