import { z } from "zod";
import { isRejection } from "../../clients/hosting/errors.ts";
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

export const gitOpenPr = defineStep({
  config,
  // The step waits only for the host to recover, and a rate limit can take an hour to lift.
  timeoutMs: 2 * 3_600_000,
  adoptsOutput: true,
  unsupported: unsupportedProvider,
  async run(config, context): Promise<Outcome> {
    // Even if it has been closed since: starting over must not ask the reviewers twice.
    if (context.earlierOutput?.pr) return { status: "Succeeded", output: context.earlierOutput };

    const promotionCreatedAt = Date.parse(context.promotion.metadata.creationTimestamp ?? "");
    return withProvider(config, context, async (provider) => {
      const pull = await ensurePullRequest(provider, config, promotionCreatedAt);
      if (pull === undefined)
        return {
          status: "Skipped",
          message: `${config.sourceBranch} changes nothing in ${config.targetBranch}`,
        };

      const missing = config.labels.filter((label) => !pull.labels.includes(label));
      if (pull.state === "open" && missing.length > 0) await provider.addLabels(pull.id, missing);
      return { status: "Succeeded", output: { pr: { id: pull.id, url: pull.url }, prNumber: pull.id } };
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
  const differs = source !== undefined && target !== undefined && (await provider.differs(source, target));
  const findExisting = async (): Promise<PullRequest | undefined> =>
    adoptable({ pulls: await provider.list(branches), head: source?.commit, differs, promotionCreatedAt });

  const existing = await findExisting();
  if (existing) return existing;
  if (!source) throw new Error(`the source branch ${branches.source} does not exist`);
  if (!target) throw new Error(`the target branch ${branches.target} does not exist`);
  if (!differs) return undefined;

  try {
    return await provider.create(branches, proposalFor(config, source.message, branches.source));
  } catch (error) {
    // Both hosts reject a second open pull request, so a race with an earlier attempt creates only one.
    const winner = isRejection(error, 409, 422) ? await findExisting() : undefined;
    if (winner) return winner;
    throw error;
  }
}
