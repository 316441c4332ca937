import { z } from "zod";
import { tagRef } from "../../clients/git/refs.ts";
import { asCommitter } from "../../clients/git/signing.ts";
import { stepTrailer, withTrailer } from "../../clients/git/trailer.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import { defineStep } from "../step.ts";
import { findCheckout, openOffline } from "./checkout.ts";
import { committerFor } from "./committer.ts";
import { refName, text } from "./config.ts";

export const gitTag = defineStep({
  config: z.strictObject({
    path: text,
    tag: refName,
    message: z.string().optional(),
    force: z.boolean().default(false),
  }),
  isLocal: true,

  async run({ path, tag, message, force }, context) {
    const checkout = await findCheckout(context.workspace, path);
    const repository = await openOffline(checkout, context);
    const trailer = stepTrailer(context.promotion, context.alias);
    const [head, tagged] = [await repository.head(), await repository.commitOf(tagRef(tag))];

    if (tagged !== undefined) {
      const isOwn = (await repository.git(["cat-file", "-p", tagRef(tag)])).split("\n").includes(trailer);
      if (isOwn || (tagged === head && !force)) return { status: "Succeeded", output: { commit: tagged } };
      if (!force) throw new TerminalError(`the tag ${tag} is already on commit ${tagged}; force moves it`);
    }

    const input = withTrailer(message?.trim() || tag, trailer);
    await asCommitter(await committerFor(checkout.author, context), context.signal, (call) =>
      repository.git(["tag", "--force", "--cleanup=whitespace", "--file=-", "--", tag, head], {
        ...call,
        input,
      }),
    );
    return { status: "Succeeded", output: { commit: head } };
  },
});
