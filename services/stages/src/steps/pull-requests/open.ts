import { z } from "zod";
import { isRejection } from "../../clients/hosting/errors.ts";
import { allowingForLag } from "../../clients/hosting/lag.ts";
import { OUTAGE_TIMEOUT_MS } from "../git/host-access.ts";
import { defineStep, type Outcome } from "../step.ts";
import { unsupportedProvider } from "./choose-provider.ts";
import { adoptable, proposalFor } from "./plan-opening.ts";
import type { Provider, PullRequest } from "../../clients/hosting/provider.ts";
import { repositoryFields, withProvider } from "./with-provider.ts";

const config = z.strictObject({
  ...repositoryFields,
  sourceBranch: z.string().min(1),
  targetBranch: z.string().min(1),
  title: z.string().optional(),
  description: z.string().optional(),
  labels: z.array(z.string().min(1)).default([]),
  // Neither has an effect: `git-clone` creates branches, and no footer is ever added.
  createTargetBranch: z.boolean().optional(),
  disableFooter: z.boolean().optional(),
});
type Config = z.infer<typeof config>;

/** The host says that a branch is not there, which it may also say of one that was just pushed. */
class MissingBranch extends Error {}

/** How the hosts name a branch when they refuse a pull request for it. */
const ABOUT_A_BRANCH = /branch|\b(head|base|ref)\b|no commits/i;

export const gitOpenPr = defineStep({
  config,
  timeoutMs: OUTAGE_TIMEOUT_MS,
  adoptsOutput: true,
  unsupported: unsupportedProvider,
  async run(config, context): Promise<Outcome> {
    // Even if it has been closed since: starting over must not ask the reviewers twice.
    if (context.earlierOutput?.pr) return { status: "Succeeded", output: context.earlierOutput };

    const promotionCreatedAt = Date.parse(context.promotion.metadata.creationTimestamp ?? "");
    return withProvider(config, context, async (provider) => {
      const pull = await allowingForLag(
        () => ensurePullRequest(provider, config, promotionCreatedAt),
        (error) => error instanceof MissingBranch,
        context.signal,
      );
      if (pull === undefined)
        return {
          status: "Skipped",
          message: `${config.sourceBranch} changes nothing in ${config.targetBranch}`,
        };

      const output = { pr: { id: pull.id, url: pull.url }, prNumber: pull.id };
      const missing = [...new Set(config.labels)].filter((label) => !pull.labels.includes(label));
      if (pull.state !== "open" || missing.length === 0) return { status: "Succeeded", output };
      if (!provider.addLabels)
        return { status: "Succeeded", output, message: "this host has no labels to add" };
      await allowingForLag(
        async () => provider.addLabels?.(pull.id, missing),
        (error) => isRejection(error, 404),
        context.signal,
      );
      return { status: "Succeeded", output };
    });
  },
});

/** Undefined when there is nothing to propose. */
async function ensurePullRequest(
  provider: Provider,
  config: Config,
  promotionCreatedAt: number,
): Promise<PullRequest | undefined> {
  const branches = { source: config.sourceBranch, target: config.targetBranch };
  const source = await provider.tip(branches.source);
  const target = await provider.tip(branches.target);
  const differs =
    source !== undefined &&
    target !== undefined &&
    (await provider.differs(source, target).catch(throwAsLag));
  const findExisting = async (): Promise<PullRequest | undefined> =>
    adoptable({ pulls: await provider.list(branches), head: source?.commit, differs, promotionCreatedAt });

  const existing = await findExisting();
  if (existing) return existing;
  if (!source) throw new MissingBranch(`the source branch ${branches.source} does not exist`);
  if (!target) throw new MissingBranch(`the target branch ${branches.target} does not exist`);
  if (!differs) return undefined;

  try {
    return await provider.create(
      branches,
      proposalFor(config, source.message, branches.source, provider.maxDescription),
    );
  } catch (error) {
    // No host allows a second open pull request, so a race with an earlier attempt creates only one.
    const winner = isRejection(error, 409, 422) ? await findExisting() : undefined;
    return winner ?? throwAsLag(error);
  }
}

/** For a call about branches that the host has just shown. */
function throwAsLag(error: unknown): never {
  if (isRejection(error, 400, 404, 422) && (error.status === 404 || ABOUT_A_BRANCH.test(error.explanation)))
    throw new MissingBranch(error.message, { cause: error });
  throw error;
}
