import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { join, sep } from "node:path";
import { connect, Repository, type Source } from "../../clients/git/repository.ts";
import type { GitOptions } from "../../clients/git/run.ts";
import type { Person } from "../../clients/git/signing.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { StepContext } from "../step.ts";

/** What `git-clone` leaves for later steps. A work tree has no `.git`: it is found by its path alone. */
export interface Checkout {
  readonly workTree: string;
  /** The bare repository, which the checkouts of one step share. */
  readonly cloneDir: string;
  readonly source: Source;
  /** Absent for a commit or a tag. To git, HEAD is always detached, so a branch can be checked out twice. */
  readonly branch?: string | undefined;
  readonly sparse: boolean;
  readonly author?: Person | undefined;
}

const RECORD = "checkout.json";
const NEW_COMMIT = "new-commit";
const SPARSE = { "core.sparseCheckout": "true", "core.sparseCheckoutCone": "true" };

/** A path in the private directory that is unique to the key. */
export function privatePath({ privateDir }: Workspace, kind: string, key: string): string {
  return join(privateDir, kind, createHash("sha256").update(key).digest("hex").slice(0, 16));
}

/** Makes what git knows as a linked work tree, with no files yet. */
export async function addCheckout(workspace: Workspace, checkout: Checkout, commit: string): Promise<void> {
  const gitDir = gitDirOf(workspace, checkout);
  await mkdir(gitDir, { recursive: true, mode: 0o700 });
  await writeFile(join(gitDir, RECORD), JSON.stringify(checkout), { mode: 0o600 });
  await Promise.all([
    writeFile(join(gitDir, "commondir"), `${checkout.cloneDir}\n`),
    writeFile(join(gitDir, "HEAD"), `${commit}\n`),
  ]);
}

export async function removeCheckout(workspace: Workspace, checkout: Checkout): Promise<void> {
  await empty(checkout.workTree);
  await rm(gitDirOf(workspace, checkout), { recursive: true, force: true });
}

export async function listCheckouts({ privateDir }: Workspace): Promise<Checkout[]> {
  const dir = join(privateDir, "checkouts");
  const names = await entriesOf(dir);
  return names.map((name) => JSON.parse(readFileSync(join(dir, name, RECORD), "utf8")) as Checkout);
}

/** The checkout that a manifest's path is in. */
export async function findCheckout(workspace: Workspace, path: string): Promise<Checkout> {
  const resolved = await workspace.resolve(path);
  const checkout = (await listCheckouts(workspace)).find(({ workTree }) => contains(workTree, resolved));
  if (checkout) return checkout;
  throw new TerminalError(`the path ${JSON.stringify(path)} was not checked out by a git-clone step`);
}

export async function openCheckout(checkout: Checkout, context: StepContext): Promise<Repository> {
  return repositoryOf(checkout, await connect(checkout.source, context), context.workspace);
}

/** For a step that neither fetches nor pushes. It reads no Secret, unless git may have to fetch a file's content. */
export function openOffline(checkout: Checkout, context: StepContext): Promise<Repository> {
  const findCredential = async () => ({ kind: "none", reason: "this step needs no server" }) as const;
  return openCheckout(checkout, checkout.source.blobless ? context : { ...context, findCredential });
}

export async function repositoryOf(
  checkout: Checkout,
  connection: Omit<GitOptions, "gitDir">,
  workspace: Workspace,
): Promise<Repository> {
  const { workTree, cloneDir, sparse } = checkout;
  const config = { ...connection.config, ...(sparse && SPARSE) };
  // A step may have deleted it.
  if (!existsSync(workTree)) await mkdir(workTree, { recursive: true });
  return new Repository({ ...connection, gitDir: gitDirOf(workspace, checkout), cloneDir, workTree, config });
}

/** Records a commit that was made in this checkout, as opposed to one that an earlier attempt pushed. */
export function noteNewCommit({ options }: Repository, id: string): Promise<void> {
  return writeFile(join(options.gitDir, NEW_COMMIT), id);
}

export function isNewCommit({ options }: Repository, id: string): boolean {
  const file = join(options.gitDir, NEW_COMMIT);
  return existsSync(file) && readFileSync(file, "utf8") === id;
}

export function contains(dir: string, path: string): boolean {
  return `${path}${sep}`.startsWith(`${dir}${sep}`);
}

export async function empty(dir: string): Promise<void> {
  for (const name of await entriesOf(dir)) await rm(join(dir, name), { recursive: true, force: true });
}

/** None, if there is no such directory. */
export async function entriesOf(dir: string): Promise<string[]> {
  try {
    return await readdir(dir);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return [];
    throw error;
  }
}

function gitDirOf(workspace: Workspace, { workTree }: Checkout): string {
  return privatePath(workspace, "checkouts", workTree);
}
