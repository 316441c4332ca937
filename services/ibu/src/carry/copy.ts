// The host's own programs do the copying, because only they keep ACLs, extended attributes and SELinux labels.
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { writeDurably } from "../host/files.ts";
import type { Machine } from "../host/machine.ts";
import { KEEP_ATTRIBUTES } from "../seed/archive.ts";

/** Keeps a command line far below the kernel's limit. */
const PATHS_PER_COMMAND = 200;

export interface Roots {
  readonly from: string;
  readonly to: string;
}

function* batches(paths: readonly string[]): Generator<string[]> {
  for (let at = 0; at < paths.length; at += PATHS_PER_COMMAND) yield paths.slice(at, at + PATHS_PER_COMMAND);
}

export async function removeAll(machine: Machine, root: string, paths: readonly string[]): Promise<void> {
  for (const batch of batches(paths))
    await machine.run(["rm", "-rf", "--one-file-system", "--", ...batch.map((path) => join(root, path))]);
}

/** Copies each path with all that is below it. Their folders must exist in `to`. */
export async function copyTrees(
  machine: Machine,
  { from, to }: Roots,
  paths: readonly string[],
  how: "--reflink=auto" | "--link",
): Promise<void> {
  const byFolder = new Map<string, string[]>();
  for (const path of paths) {
    const siblings = byFolder.get(dirname(path)) ?? [];
    siblings.push(join(from, path));
    byFolder.set(dirname(path), siblings);
  }
  for (const [folder, sources] of byFolder)
    for (const batch of batches(sources))
      await machine.run(["cp", "-a", how, "--remove-destination", "-t", join(to, folder), "--", ...batch]);
}

/** Copies each path from its root, in order, without what is below it. It needs an `archive` file to work in. */
export async function copyEntries(
  machine: Machine,
  entries: readonly { readonly root: string; readonly path: string }[],
  to: string,
  archive: string,
): Promise<void> {
  const options = ["--force-local", `--file=${archive}`, ...KEEP_ATTRIBUTES, "--selinux"];
  for (let start = 0, end = 0; start < entries.length; start = end) {
    const root = entries[start]?.root;
    while (end < entries.length && entries[end]?.root === root) end++;
    // It may hold secrets, so it is made private before tar fills it.
    await writeDurably(archive, "");
    try {
      await machine.run(
        ["tar", "--create", ...options, `--directory=${root}`, "--no-recursion", "--null", "--files-from=-"],
        {
          input: entries
            .slice(start, end)
            .map(({ path }) => `.${path}\0`)
            .join(""),
        },
      );
      await machine.run(["tar", "--extract", "--preserve-permissions", ...options, `--directory=${to}`]);
    } finally {
      await rm(archive, { force: true });
    }
  }
}
