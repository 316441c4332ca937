import { relative } from "node:path";
import { z } from "zod";
import type { Repository } from "../../clients/git/repository.ts";
import { asCommitter, type Person } from "../../clients/git/signing.ts";
import { stepTrailer, withTrailer } from "../../clients/git/trailer.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import { defineStep, type StepContext } from "../step.ts";
import { type Checkout, findCheckout, noteNewCommit, openOffline } from "./checkout.ts";
import { committerFor } from "./committer.ts";
import { atMostOne, person, text } from "./config.ts";
import { ownCommits } from "./own-commits.ts";

export const gitCommit = defineStep({
  config: z
    .strictObject({
      path: text,
      message: z.string().optional(),
      messageFromSteps: z.array(text).min(1).optional(),
      author: person.optional(),
    })
    .refine(
      ({ message, messageFromSteps }) => atMostOne(message, messageFromSteps),
      "may have only one of message and messageFromSteps",
    ),
  isLocal: true,

  async run({ path, message, messageFromSteps, author }, context) {
    const checkout = await findCheckout(context.workspace, path);
    const repository = await openOffline(checkout, context);
    const trailer = stepTrailer(context.promotion, context.alias);
    const part = relative(checkout.workTree, await context.workspace.resolve(path));
    const pathspec = part === "" ? [] : ["--", `:(top,literal)${part}`];
    const adding = repository.git(["add", "--all", "--sparse", ...pathspec]);
    const searching = ownCommits(repository, context.promotion, ["HEAD", "--remotes", "--tags"]);
    // Neither may outlast the step.
    await Promise.allSettled([adding, searching]);
    await adding;

    const isRepeat = (await searching).some(({ trailers }) => trailers.includes(trailer));
    const earlier = isRepeat ? await adoptEarlierCommit(repository, trailer, pathspec, context) : undefined;
    if (earlier !== undefined) return { status: "Succeeded", output: { commit: earlier } };
    const parent = await repository.head();
    try {
      const body = messageFromSteps
        ? joinMessages(messageFromSteps, context)
        : (message ?? `Promote to ${context.promotion.spec.stage}`);
      if (body.trim() === "") throw new TerminalError("the commit's message is empty");
      const committer = await committerBeside(author, checkout, context);
      const { name, email } = author ?? committer;
      await asCommitter(committer, context.signal, (call) =>
        repository.git(["commit", "--quiet", "--cleanup=whitespace", "--file=-"], {
          ...call,
          env: { ...call.env, GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email },
          input: withTrailer(body, trailer),
        }),
      );
    } catch (error) {
      // Git refuses to commit nothing. With nothing to commit, a missing message or key does not matter either.
      if ((await hasStaged(repository)) || (await repository.head()) !== parent) throw error;
      return { status: "Skipped", message: "nothing has changed", output: { commit: parent } };
    }
    const commit = await repository.head();
    await noteNewCommit(repository, commit);
    return { status: "Succeeded", output: { commit } };
  },
});

async function hasStaged(repository: Repository): Promise<boolean> {
  return (await repository.ask(["diff-index", "--quiet", "--cached", "HEAD", "--"])) === undefined;
}

/** The author commits too, unless that would cost the commit its signature. */
async function committerBeside(
  author: Person | undefined,
  checkout: Checkout,
  context: StepContext,
): Promise<Person> {
  if (author?.signingKey) return author;
  const usual = await committerFor(checkout.author, context);
  return author && !usual.signingKey ? author : usual;
}

/** If an earlier attempt got as far as a push, its commit takes the place of the changes that are staged. */
async function adoptEarlierCommit(
  repository: Repository,
  trailer: string,
  pathspec: readonly string[],
  { promotion }: StepContext,
): Promise<string | undefined> {
  for (const revisions of [["HEAD"], ["--remotes", "--tags", "--not", "HEAD"]]) {
    const commits = await ownCommits(repository, promotion, revisions);
    // The oldest: a later one is somebody's cherry-pick.
    const id = commits.findLast(({ trailers }) => trailers.includes(trailer))?.id;
    if (id === undefined) continue;
    // The changes outside a part of the checkout may be for a later step to commit.
    const isPart = pathspec.length > 0;
    if (isPart && (await hasStaged(repository)))
      await repository.git(["restore", "--staged", "--worktree", ...pathspec]);
    await repository.git([
      "reset",
      "--quiet",
      isPart ? "--keep" : "--hard",
      revisions[0] === "HEAD" ? "HEAD" : id,
    ]);
    return id;
  }
  return undefined;
}

function joinMessages(aliases: readonly string[], { outputOf }: StepContext): string {
  // A step that was skipped has no message.
  const messages = aliases
    .map((alias) => outputOf(alias)?.commitMessage)
    .filter((message): message is string => typeof message === "string" && message.trim() !== "");
  if (messages.length === 0)
    throw new TerminalError(`no step among ${aliases.join(", ")} has a commitMessage`);
  return messages.map((message) => message.trim()).join("\n\n");
}
