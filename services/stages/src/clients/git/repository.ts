import { readFileSync } from "node:fs";
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { ProgramError } from "@slipway/programs";
import type { FindCredential } from "../credentials/credential.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import { parseAddress } from "./address.ts";
import { createGitDir } from "./create.ts";
import { branchRef, trackingRef } from "./refs.ts";
import { type GitOptions, type Remote, runGit } from "./run.ts";

export interface Source {
  readonly repoURL: string;
  readonly insecureSkipTLSVerify?: boolean | undefined;
  /** Fetches a file's content only when it is needed. */
  readonly blobless?: boolean | undefined;
}

export interface Access {
  readonly findCredential: FindCredential;
  readonly settings?: { readonly maxRepositoryMib?: number };
  readonly signal: AbortSignal;
}

export type CallOptions = Pick<GitOptions, "input" | "env" | "config">;

/** The refspecs of a whole clone. */
export const EVERYTHING = ["+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*"];

export const DEFAULT_MAX_MIB = 1024;

const BLOBLESS = { "remote.origin.promisor": "true", "remote.origin.partialCloneFilter": "blob:none" };

/** A git directory, and the server that it came from. */
export class Repository {
  readonly options: GitOptions;

  constructor(options: GitOptions) {
    this.options = options;
  }

  /** A bare repository. It is empty, unless `gitDir` held objects and refs. */
  static async create(options: GitOptions): Promise<Repository> {
    await createGitDir(options);
    return new Repository(options);
  }

  git(args: readonly string[], call: CallOptions = {}): Promise<string> {
    return runGit(args, { ...this.options, ...call, config: { ...this.options.config, ...call.config } });
  }

  /** For the commands that answer no with exit code 1. */
  async ask(args: readonly string[]): Promise<string | undefined> {
    try {
      return (await this.git(args)).trim();
    } catch (error) {
      if (error instanceof ProgramError && error.exitCode === 1) return undefined;
      throw error;
    }
  }

  commitOf(revision: string): Promise<string | undefined> {
    return this.ask(["rev-parse", "--quiet", "--verify", `${revision}^{commit}`]);
  }

  async head(): Promise<string> {
    return idIn(join(this.options.gitDir, "HEAD")) ?? (await this.git(["rev-parse", "HEAD"])).trim();
  }

  /** Where the branch was when it was last fetched. */
  async fetchedHead(branch: string): Promise<string | undefined> {
    const { gitDir, cloneDir = gitDir } = this.options;
    return idIn(join(cloneDir, trackingRef(branch))) ?? this.commitOf(trackingRef(branch));
  }

  async isAncestor(ancestor: string, descendant: string): Promise<boolean> {
    return (await this.ask(["merge-base", "--is-ancestor", ancestor, descendant])) !== undefined;
  }

  /** With a `depth`, older history is left out if the server can do that. `prune` deletes the refs that it lacks. */
  async fetch(
    refspecs: readonly string[],
    { depth, prune = false }: { readonly depth?: number | undefined; readonly prune?: boolean } = {},
  ): Promise<void> {
    if (refspecs.length === 0) return;
    const flags = [...(depth === undefined ? [] : [`--depth=${depth}`]), ...(prune ? ["--prune"] : [])];
    const input = `${refspecs.join("\n")}\n`;
    try {
      await this.git(["fetch", "--quiet", "--no-tags", ...flags, "--stdin", "origin"], { input });
    } catch (error) {
      // Git's exit code does not tell this failure from the others.
      if (!(depth && error instanceof ProgramError && /not support shallow/.test(error.stderr))) throw error;
      await this.fetch(refspecs, { prune });
    }
  }

  /** Resolves with the full id. A commit that no fetched ref leads to can be fetched only by its full id. */
  async fetchCommit(id: string): Promise<string | undefined> {
    if (!/^[\da-f]{4,40}$/i.test(id)) throw new TerminalError(`${JSON.stringify(id)} is not a commit's id`);
    const known = await this.commitOf(id);
    if (known !== undefined || id.length < 40) return known;
    await this.fetch([id]);
    return this.commitOf(id);
  }

  /** Resolves with the branch's head, or undefined if the server has no such branch. */
  async fetchBranch(branch: string): Promise<string | undefined> {
    const head = await this.remoteHead(branch);
    if (head === undefined || head === (await this.fetchedHead(branch))) return head;
    await this.fetch([`+${branchRef(branch)}:${trackingRef(branch)}`]);
    return this.fetchedHead(branch);
  }

  async remoteHead(branch: string): Promise<string | undefined> {
    return (await this.#listRemote(["--heads", "origin", branchRef(branch)])).get(branchRef(branch));
  }

  /** By name. An annotated tag has its own id, not its commit's. */
  async remoteTags(): Promise<Map<string, string>> {
    const refs = await this.#listRemote(["--tags", "--refs", "origin"]);
    return new Map([...refs].map(([ref, id]) => [ref.slice("refs/tags/".length), id]));
  }

  /** Undefined if the repository is empty. Not every server names the branch. */
  async remoteDefault(): Promise<{ readonly head: string; readonly branch: string | undefined } | undefined> {
    const listing = await this.git(["ls-remote", "--symref", "origin", "HEAD"]);
    const head = /^(\w+)\tHEAD$/m.exec(listing)?.[1];
    return head ? { head, branch: /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listing)?.[1] } : undefined;
  }

  async #listRemote(args: readonly string[]): Promise<Map<string, string>> {
    const listing = await this.git(["ls-remote", ...args]);
    return new Map([...listing.matchAll(/^(\w+)\t(.+)$/gm)].map(([, id = "", ref = ""]) => [ref, id]));
  }
}

/** The id in a ref's file, which saves starting git. Undefined if the ref is symbolic, packed or missing. */
function idIn(file: string): string | undefined {
  try {
    return /^([\da-f]{40})\n$/.exec(readFileSync(file, "utf8"))?.[1];
  } catch {
    return undefined;
  }
}

/** Checks the URL and finds its credential. */
export async function connect(source: Source, access: Access): Promise<Omit<GitOptions, "gitDir">> {
  const { repoURL, insecureSkipTLSVerify, blobless } = source;
  const { findCredential, settings, signal } = access;
  const address = parseAddress(repoURL);
  const credential = await findCredential("git", repoURL, signal);
  const remote: Remote = { address, credential, insecureSkipTLSVerify };
  const maxMiB = settings?.maxRepositoryMib ?? DEFAULT_MAX_MIB;
  return { remote, maxMiB, signal, config: blobless ? BLOBLESS : {} };
}

/** Calls `use` with an empty repository under `scratchDir`, and removes it afterwards. */
export async function withScratchRepository<T>(
  source: Source,
  access: Access & { readonly scratchDir: string },
  use: (repository: Repository) => Promise<T>,
): Promise<T> {
  const connection = await connect(source, access);
  await mkdir(access.scratchDir, { recursive: true, mode: 0o700 });
  const gitDir = await mkdtemp(join(access.scratchDir, "git-"));
  try {
    return await use(await Repository.create({ ...connection, gitDir }));
  } finally {
    await rm(gitDir, { recursive: true, force: true, maxRetries: 3 });
  }
}
