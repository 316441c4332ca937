import { z } from "zod";
import { tagRef } from "../../clients/git/refs.ts";
import type { Repository } from "../../clients/git/repository.ts";
import { PROVIDER_NAMES } from "../../clients/hosting/repository.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import { defineStep, type Outcome } from "../step.ts";
import { findCheckout, openCheckout } from "./checkout.ts";
import { commitUrl } from "./commit-url.ts";
import { atMostOne, refName } from "./config.ts";
import { pushBranch, pushFields, send, updateWithGit } from "./push-branch.ts";

export const gitPush = defineStep({
  config: z
    .strictObject({ ...pushFields, tag: refName.optional(), provider: z.enum(PROVIDER_NAMES).optional() })
    .refine(
      ({ targetBranch, generateTargetBranch, tag }) => atMostOne(targetBranch, generateTargetBranch, tag),
      "may have only one of targetBranch, generateTargetBranch and tag",
    ),

  async run(config, context): Promise<Outcome> {
    const checkout = await findCheckout(context.workspace, config.path);
    const repository = await openCheckout(checkout, context);
    if (!config.tag)
      return pushBranch({ repository, checkout, context, triesFirst: true }, config, (update) =>
        updateWithGit(repository, update),
      );

    const commit = await pushTag(repository, config.tag, config.force);
    const { branch } = checkout;
    const page = commitUrl(repository.options.remote.address.url, commit, config.provider);
    return { status: "Succeeded", output: { commit, ...(branch && { branch }), ...page } };
  },
});

async function pushTag(repository: Repository, tag: string, force: boolean): Promise<string> {
  const ref = tagRef(tag);
  const commit = await repository.commitOf(ref);
  if (commit === undefined) throw new TerminalError(`there is no tag ${tag} to push: git-tag makes one`);
  const rejection = await send(repository, `${ref}:${ref}`, force);
  if (rejection === undefined) return commit;

  if (force || !(await repository.remoteTags()).has(tag)) throw rejection;
  await repository.fetch([`+${ref}:${ref}`]);
  const theirs = await repository.commitOf(ref);
  if (theirs === commit) return commit;
  throw new TerminalError(`the tag ${tag} is already on commit ${theirs}; force moves it`);
}
