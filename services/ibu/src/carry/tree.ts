// Reads trees of files without following links. A `root` is the folder that holds `etc` or `var`.
import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { type BigIntStats, createReadStream } from "node:fs";
import { lstat, readdir, readlink } from "node:fs/promises";
import { join } from "node:path";
import { unlessAbsent } from "../host/files.ts";
import { TerminalError } from "../host/host.ts";
import { isWithin } from "./rules.ts";

export interface Entry {
  readonly isFolder: boolean;
  readonly isFile: boolean;
  /** Type, mode and owner. */
  readonly attributes: string;
  /** A file's digest, or a link's target. */
  readonly content: string;
}

/** By path, as the booted system names it. A folder comes before what it holds. */
export type Tree = ReadonlyMap<string, Entry>;

const STATS_AT_ONCE = 256;

export function isSame(a: Entry | undefined, b: Entry | undefined): boolean {
  return a?.attributes === b?.attributes && a?.content === b?.content;
}

export function digestOf(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

/** Undefined if it is not there. */
export async function readEntry(file: string): Promise<Entry | undefined> {
  const stats = await unlessAbsent(lstat(file));
  if (stats === undefined) return undefined;
  const attributes = `${stats.mode.toString(8)} ${stats.uid}:${stats.gid}`;
  const content = stats.isFile() ? digestFile(file) : stats.isSymbolicLink() ? readlink(file) : undefined;
  return {
    isFolder: stats.isDirectory(),
    isFile: stats.isFile(),
    attributes,
    content: (content && (await unlessAbsent(content))) ?? "",
  };
}

async function digestFile(file: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(file)) hash.update(chunk as Buffer);
  return hash.digest("hex");
}

/** The paths of what a folder holds. A name that no command line can carry is refused, never skipped. */
export async function childrenOf(root: string, folder: string): Promise<string[]> {
  const names = (await unlessAbsent(readdir(join(root, folder), "buffer"))) ?? [];
  const unreadable = names.find((name) => !isUtf8(name));
  if (unreadable)
    throw new TerminalError(`the name of ${folder}/${unreadable.toString()} is not UTF-8; rename it`);
  return names.map((name) => `${folder}/${name.toString()}`).sort();
}

export async function readTree(root: string, top: string, excluded: readonly string[]): Promise<Tree> {
  const tree = new Map<string, Entry>();
  async function add(folder: string): Promise<void> {
    for (const path of await childrenOf(root, folder)) {
      const entry = isWithin(path, excluded) ? undefined : await readEntry(join(root, path));
      if (entry) tree.set(path, entry);
      if (entry?.isFolder) await add(path);
    }
  }
  await add(top);
  return tree;
}

/** Visits `top` and all below it, under any name. It skips what vanishes, and what `visit` returns false for. */
export async function walk(top: string, visit: (stats: BigIntStats, file: Buffer) => boolean): Promise<void> {
  const pending = [Buffer.from(top)];
  while (pending.length > 0) {
    const found = pending.splice(-STATS_AT_ONCE).map(async (file) => {
      const stats = await unlessAbsent(lstat(file, { bigint: true }));
      if (stats === undefined || !visit(stats, file) || !stats.isDirectory()) return;
      for (const name of (await unlessAbsent(readdir(file, "buffer"))) ?? [])
        pending.push(Buffer.concat([file, Buffer.from("/"), name]));
    });
    await Promise.all(found);
  }
}

/** Changes when anything in the tree is written, added, removed or renamed. It needs no correct clock. */
export async function fingerprint(root: string, top: string, skipped: readonly string[]): Promise<string> {
  const ignored = new Set(skipped.map((path) => join(root, path)));
  let sum = 0n;
  await walk(join(root, top), (stats, file) => {
    if (ignored.has(file.toString())) return false;
    // A folder's time also moves with what is skipped in it.
    const state = stats.isDirectory() ? "" : ` ${stats.size} ${stats.mtimeNs}`;
    const hash = createHash("sha256").update(file.subarray(root.length)).update(state);
    sum += hash.digest().readBigUInt64BE();
    return true;
  });
  return sum.toString(16);
}
