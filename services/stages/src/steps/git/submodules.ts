import { lstat } from "node:fs/promises";
import { join } from "node:path";
import { resolveAddress } from "../../clients/git/address.ts";
import { EVERYTHING, Repository } from "../../clients/git/repository.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import type { StepContext } from "../step.ts";
import { privatePath } from "./checkout.ts";
import { connectRelated } from "./related.ts";

const MAX_DEPTH = 10;

/**
 * Writes out the files of a commit's submodules. `git submodule` would put a `.git` in each, take its update
 * command and URL on trust, and know only the parent's credential.
 */
export async function checkOutSubmodules(
  parent: Repository,
  { commit, dir, depth = 1 }: { readonly commit: string; readonly dir: string; readonly depth?: number },
  context: StepContext,
): Promise<void> {
  const { workspace } = context;
  const { remote } = parent.options;
  const tree = await parent.git(["ls-tree", "-r", "-z", commit]);
  const links = [...tree.matchAll(/(?<=^|\0)160000 commit (\w+)\t([^\0]+)/g)];
  if (links.length === 0) return;
  if (depth > MAX_DEPTH) throw new TerminalError(`submodules are nested more than ${MAX_DEPTH} deep`);
  const urls = await urlsByPath(parent, commit);

  for (const [, id = "", path = ""] of links) {
    const workTree = await workspace.resolve(workspace.display(join(dir, path)));
    // Git has made an empty directory for each one, unless a sparse checkout leaves it out.
    if (!(await lstat(workTree).catch(() => undefined))?.isDirectory()) continue;
    const url = urls.get(path);
    if (url === undefined) throw new TerminalError(`.gitmodules has no URL for ${JSON.stringify(path)}`);

    const address = resolveAddress(remote.address, url);
    const gitDir = privatePath(workspace, "submodules", workTree);
    const options = { ...(await connectRelated(remote, address, context)), gitDir };
    const submodule = await Repository.create(options);
    await submodule.fetch(EVERYTHING);
    if (!(await submodule.fetchCommit(id))) throw new Error(`${address.url} has no commit ${id}`);
    await new Repository({ ...options, workTree }).git(["read-tree", "--reset", "-u", id]);
    await checkOutSubmodules(submodule, { commit: id, dir: workTree, depth: depth + 1 }, context);
  }
}

async function urlsByPath(repository: Repository, commit: string): Promise<Map<string, string | undefined>> {
  const listing = await repository.ask([
    "config",
    "-z",
    `--blob=${commit}:.gitmodules`,
    "--get-regexp",
    "^submodule",
  ]);
  const values = (key: string): [string, string][] =>
    [...(listing ?? "").matchAll(new RegExp(`(?<=^|\0)submodule\\.(.+)\\.${key}\n([^\0]*)`, "g"))].map(
      ([, name = "", value = ""]) => [name, value],
    );
  const urls = new Map(values("url"));
  return new Map(values("path").map(([name, path]) => [path, urls.get(name)]));
}
