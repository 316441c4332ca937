import { rm } from "node:fs/promises";
import { posix } from "node:path";
import { z } from "zod";
import { branchRef, tagRef, trackingRef } from "../../clients/git/refs.ts";
import { connect, EVERYTHING, Repository } from "../../clients/git/repository.ts";
import { asCommitter, type Person } from "../../clients/git/signing.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { defineStep, type StepContext } from "../step.ts";
import {
  addCheckout,
  contains,
  entriesOf,
  listCheckouts,
  openCheckout,
  privatePath,
  removeCheckout,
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

export const gitClone = defineStep({
  config: z.strictObject({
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
  }),
  isLocal: true,

  async run({ checkout: entries, author, recurseSubmodules, ...source }, context) {
    const { workspace } = context;
    const cloneDir = privatePath(workspace, "clones", context.alias);
    await undoEarlierAttempt(workspace, cloneDir);
    const clone = await Repository.create({ ...(await connect(source, context)), gitDir: cloneDir });
    await clone.fetch(EVERYTHING);

    const commits: [string, string][] = [];
    for (const wanted of entries) {
      const workTree = await emptyDir(workspace, wanted.path);
      const { commit, branch } = await locate(clone, wanted, author, context);
      const checkout = { workTree, cloneDir, source, branch, author, sparse: wanted.sparse.length > 0 };
      await addCheckout(workspace, checkout, commit);

      const repository = await openCheckout(checkout, context);
      // Quoting keeps git from reading a name as a pattern or a comment.
      const input = wanted.sparse.map((dir) => `"${dir.replace(/["\\]/g, "\\$&")}"\n`).join("");
      if (checkout.sparse) await repository.git(["sparse-checkout", "set", "--stdin"], { input });
      await repository.git(["reset", "--quiet", "--hard"]);
      if (recurseSubmodules) await checkOutSubmodules(repository, { commit, dir: workTree }, context);
      commits.push([keyOf(wanted), commit]);
    }
    return { status: "Succeeded", output: { commits: Object.fromEntries(commits) } };
  },
});

function keyOf({ as, path }: Entry): string {
  return as || path;
}

async function undoEarlierAttempt(workspace: Workspace, cloneDir: string): Promise<void> {
  for (const checkout of await listCheckouts(workspace))
    if (checkout.cloneDir === cloneDir) await removeCheckout(workspace, checkout);
  await rm(cloneDir, { recursive: true, force: true });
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
  const head = await clone.commitOf(trackingRef(name));
  if (head !== undefined) return { commit: head, branch: name };
  if (!create) missing(`branch ${JSON.stringify(name)}`);
  return { commit: await createBranch(clone, name, author, context), branch: name };
}

/** As in Kargo, a tag or a branch will do. One whose name looks like an id is never taken for that commit. */
async function commitNamed(clone: Repository, name: string): Promise<string | undefined> {
  if (/^[\da-f]+$/i.test(name)) return clone.fetchCommit(name);
  return (await clone.commitOf(tagRef(name))) ?? clone.commitOf(trackingRef(name));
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
