import { hash } from "node:crypto";
import { posix } from "node:path";
import { z } from "zod";
import { branchRef, tagRef, trackingRef } from "../../clients/git/refs.ts";
import { connect, EVERYTHING, Repository } from "../../clients/git/repository.ts";
import type { GitOptions } from "../../clients/git/run.ts";
import { asCommitter, type Person } from "../../clients/git/signing.ts";
import { removeTree } from "../../model/remove-tree.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { defineStep, type Outcome, type StepContext } from "../step.ts";
import {
  addCheckout,
  contains,
  entriesOf,
  listCheckouts,
  privatePath,
  removeCheckout,
  repositoryOf,
} from "./checkout.ts";
import { committerFor } from "./committer.ts";
import { atMostOne, person, refName, text } from "./config.ts";
import { checkOutSubmodules } from "./submodules.ts";

const directory = text
  .transform((path) => posix.normalize(path).replace(/\/$/, ""))
  .refine((path) => !/^$|^\/|^\.\.?(\/|$)|\p{Cc}/u.test(path), "must be a directory inside the repository");

const entry = z
  .strictObject({
    path: text,
    as: z.string().optional(),
    branch: refName.optional(),
    commit: refName.optional(),
    tag: refName.optional(),
    create: z.boolean().default(false),
    sparse: z.array(directory).default([]),
  })
  .refine(
    ({ branch, commit, tag }) => atMostOne(branch, commit, tag),
    "may have only one of branch, commit and tag",
  );

type Entry = z.output<typeof entry>;

const config = z.strictObject({
  repoURL: text,
  insecureSkipTLSVerify: z.boolean().default(false),
  blobless: z.boolean().default(false),
  recurseSubmodules: z.boolean().default(false),
  author: person.optional(),
  checkout: z
    .array(entry)
    .min(1)
    .refine(
      (all) => new Set(all.map(keyOf)).size === all.length,
      "must each have an `as` or a path of their own",
    ),
});

export const gitClone = defineStep({
  config,
  isLocal: true,

  async run(wanted, context) {
    const { workspace, earlierClones, signal } = context;
    const gitDir = privatePath(workspace, "clones", context.alias);
    await undoEarlierAttempt(workspace, gitDir);
    const options = { ...(await connect(wanted, context)), gitDir };
    const key = cacheKeyOf(options);
    if (await earlierClones?.take(key, gitDir)) {
      try {
        return await fetchAndCheckOut(wanted, options, { isReused: true }, context);
      } catch (error) {
        signal.throwIfAborted();
        // Only a new clone shows whether the old one was to blame.
        context.log.debug({ err: error }, "cloning anew");
        await undoEarlierAttempt(workspace, gitDir);
      }
    }
    earlierClones?.offer(key, gitDir);
    return fetchAndCheckOut(wanted, options, { isReused: false }, context);
  },
});

function cacheKeyOf({ remote, config: settings }: GitOptions): string {
  return hash("sha256", JSON.stringify([remote, settings]));
}

async function fetchAndCheckOut(
  { checkout: entries, author, recurseSubmodules, ...source }: z.output<typeof config>,
  options: GitOptions,
  { isReused }: { readonly isReused: boolean },
  context: StepContext,
): Promise<Outcome> {
  const { workspace } = context;
  const clone = await Repository.create({ ...options, isMeasuredNext: true });
  await clone.fetch(EVERYTHING, { prune: isReused });

  const commits: [string, string][] = [];
  for (const wanted of entries) {
    const workTree = await emptyDir(workspace, wanted.path);
    const { commit, branch } = await locate(clone, wanted, author, context);
    if (isReused && wanted.commit) await requireOnServer(clone, commit);
    const sparse = wanted.sparse.length > 0;
    const checkout = { workTree, cloneDir: options.gitDir, source, branch, author, sparse };
    await addCheckout(workspace, checkout, commit);

    const repository = await repositoryOf(checkout, options, workspace);
    // Quoting keeps git from reading a name as a pattern or a comment.
    const input = wanted.sparse.map((dir) => `"${dir.replace(/["\\]/g, "\\$&")}"\n`).join("");
    if (sparse) await repository.git(["sparse-checkout", "set", "--stdin"], { input });
    await repository.git(["reset", "--quiet", "--hard"]);
    if (recurseSubmodules) await checkOutSubmodules(repository, { commit, dir: workTree }, context);
    commits.push([keyOf(wanted), commit]);
  }
  return { status: "Succeeded", output: { commits: Object.fromEntries(commits) } };
}

/** An old clone also has commits that were never pushed, or that the server has dropped. */
async function requireOnServer(clone: Repository, commit: string): Promise<void> {
  if (await clone.git(["rev-list", "--max-count=1", commit, "--not", "--remotes", "--tags", "--"]))
    throw new Error(`no branch or tag leads to commit ${commit}`);
}

function keyOf({ as, path }: Entry): string {
  return as || path;
}

async function undoEarlierAttempt(workspace: Workspace, cloneDir: string): Promise<void> {
  for (const checkout of await listCheckouts(workspace))
    if (checkout.cloneDir === cloneDir) await removeCheckout(workspace, checkout);
  await removeTree(cloneDir);
}

async function emptyDir(workspace: Workspace, path: string): Promise<string> {
  const dir = await workspace.resolve(path);
  const refuse = (why: string): Error => new TerminalError(`the path ${JSON.stringify(path)} ${why}`);
  if ((await entriesOf(dir)).length > 0) throw refuse("is not empty");
  for (const other of await listCheckouts(workspace)) {
    if (contains(dir, other.workTree)) await removeCheckout(workspace, other);
    // Checkouts have no `.git`, so an outer checkout would commit an inner one's files.
    else if (contains(other.workTree, dir)) throw refuse("is inside another checkout");
  }
  return dir;
}

async function locate(
  clone: Repository,
  { commit, tag, branch, create }: Entry,
  author: Person | undefined,
  context: StepContext,
): Promise<{ readonly commit: string; readonly branch?: string | undefined }> {
  const missing = (what: string): never => {
    throw new Error(`${clone.options.remote.address.url} has no ${what}`);
  };
  if (commit) return { commit: (await commitNamed(clone, commit)) ?? missing(`commit ${commit}`) };
  if (tag) return { commit: (await clone.commitOf(tagRef(tag))) ?? missing(`tag ${JSON.stringify(tag)}`) };

  const name = branch || ((await clone.remoteDefault())?.branch ?? missing("default branch"));
  const head = await clone.fetchedHead(name);
  if (head !== undefined) return { commit: head, branch: name };
  if (!create) missing(`branch ${JSON.stringify(name)}`);
  return { commit: await createBranch(clone, name, author, context), branch: name };
}

/** As in Kargo, a tag or a branch will do. One whose name looks like an id is never taken for that commit. */
async function commitNamed(clone: Repository, name: string): Promise<string | undefined> {
  if (/^[\da-f]+$/i.test(name)) return clone.fetchCommit(name);
  return (await clone.commitOf(tagRef(name))) ?? clone.fetchedHead(name);
}

async function createBranch(
  clone: Repository,
  branch: string,
  author: Person | undefined,
  context: StepContext,
): Promise<string> {
  const committer = await committerFor(author, context);
  const tree = (await clone.git(["mktree"])).trim();
  const args = ["commit-tree", ...(committer.signingKey ? ["-S"] : []), "-m", "Initial commit", tree];
  const root = (await asCommitter(committer, clone.options.signal, (call) => clone.git(args, call))).trim();
  try {
    if (!context.isDryRun) await clone.git(["push", "--quiet", "origin", `${root}:${branchRef(branch)}`]);
  } catch (error) {
    // Another Promotion may have created the branch first.
    const theirs = await clone.fetchBranch(branch);
    if (theirs === undefined) throw error;
    return theirs;
  }
  await clone.git(["update-ref", trackingRef(branch), root]);
  return root;
}
