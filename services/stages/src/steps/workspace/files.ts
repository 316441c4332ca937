import type { Dirent, Stats } from "node:fs";
import { lstat, mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { TerminalError } from "../../model/terminal-error.ts";
import { decode, type Text } from "./encoding.ts";
import type { Workspace } from "./workspace.ts";

/** Parsing takes some hundred times the file's size in memory. */
const MAX_TEXT_BYTES = 4 << 20;
/** For a task that parses such a file. The largest takes about ten seconds, and far longer on a busy machine. */
export const PARSING = { timeoutSeconds: 120 };

/** Undefined if nothing is there. A symbolic link is not followed. */
export function statOf(resolved: string): Promise<Stats | undefined> {
  return lstat(resolved).catch((error: NodeJS.ErrnoException) => {
    if (["ENOENT", "ENOTDIR", "ENAMETOOLONG"].includes(error.code ?? "")) return undefined;
    throw error;
  });
}

export async function exists(workspace: Workspace, path: string): Promise<boolean> {
  return (await statOf(await workspace.resolve(path))) !== undefined;
}

/** Prefixes an error from `use` with the file's name. */
export function withFileName<T>(path: string, use: () => T): T {
  try {
    return use();
  } catch (cause) {
    throw errorIn(path, cause);
  }
}

function errorIn(path: string, cause: unknown): TerminalError {
  return new TerminalError(`${path}: ${(cause as Error).message}`, { cause });
}

/** Where a file that must exist is. */
export async function findFile(workspace: Workspace, path: string, maxBytes: number): Promise<string> {
  const file = await workspace.resolve(path);
  const stats = await statOf(file);
  if (!stats) throw new TerminalError(`${path} does not exist`);
  if (!stats.isFile()) throw new TerminalError(`${path} is not a file`);
  if (stats.size > maxBytes) throw new TerminalError(`${path} is over ${maxBytes >> 20} MiB`);
  return file;
}

export async function readText(workspace: Workspace, path: string): Promise<Text> {
  const bytes = await readFile(await findFile(workspace, path, MAX_TEXT_BYTES));
  return withFileName(path, () => decode(bytes));
}

/** Keeps the file's encoding, and leaves it alone if `edit` throws. */
export async function editText<Edited extends { readonly text: string }>(
  workspace: Workspace,
  path: string,
  edit: (text: string) => Promise<Edited>,
): Promise<Edited> {
  const { text, encode } = await readText(workspace, path);
  const edited = await edit(text).catch((cause: unknown) => {
    throw errorIn(path, cause);
  });
  if (edited.text !== text) await write(workspace, path, encode(edited.text));
  return edited;
}

/** Where a file can be written, once its directory has been made. */
export async function prepareFile(workspace: Workspace, path: string): Promise<string> {
  const file = await workspace.resolve(path);
  if ((await statOf(file))?.isDirectory()) throw new TerminalError(`${path} is a directory`);
  await makeDirectory(workspace, workspace.display(dirname(file)));
  return file;
}

export async function makeDirectory(workspace: Workspace, path: string): Promise<void> {
  await mkdir(await workspace.resolve(path), { recursive: true }).catch((cause: NodeJS.ErrnoException) => {
    if (cause.code !== "EEXIST" && cause.code !== "ENOTDIR") throw cause;
    throw new TerminalError(`cannot make the directory ${path}: a file is in the way`, { cause });
  });
}

export async function write(workspace: Workspace, path: string, contents: string | Buffer): Promise<void> {
  await writeFile(await prepareFile(workspace, path), contents);
}

export interface Entry {
  /** From the directory that is walked. */
  readonly path: string;
  readonly type: Pick<Dirent, "isFile" | "isDirectory" | "isSymbolicLink">;
}

/** All under a resolved directory but `.git` and what `skip` picks, parents first. It follows no link. */
export async function walk(dir: string, skip: (entry: Entry) => boolean = () => false): Promise<Entry[]> {
  const entries: Entry[] = [];
  const parents = [""];
  for (const parent of parents) {
    for (const type of await readdir(join(dir, parent), { withFileTypes: true })) {
      const entry = { path: join(parent, type.name), type };
      if (type.name.toLowerCase() === ".git" || skip(entry)) continue;
      entries.push(entry);
      if (type.isDirectory()) parents.push(entry.path);
    }
  }
  return entries;
}
