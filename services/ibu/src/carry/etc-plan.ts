import { dirname } from "node:path";
import type { EtcChange } from "../host/host.ts";
import { isWithin } from "./rules.ts";
import { type Entry, isSame, type Tree } from "./tree.ts";

/** How the node's /etc differs from what its version shipped. A pinned path counts as modified. */
export function localChanges(base: Tree, local: Tree, pinned: readonly string[]): EtcChange[] {
  const changes: EtcChange[] = [];
  for (const [path, entry] of local) {
    if (!base.has(path)) changes.push({ path, change: "added" });
    else if (!isSame(entry, base.get(path)) || isWithin(path, pinned))
      changes.push({ path, change: "modified" });
  }
  for (const path of base.keys()) {
    const isTopmost = dirname(path) === "/etc" || local.get(dirname(path))?.isFolder;
    if (!local.has(path) && isTopmost) changes.push({ path, change: "removed" });
  }
  return changes;
}

export interface EtcTrees {
  readonly changes: readonly EtcChange[];
  /** The paths that an earlier merge took from the node, which may have undone those changes since. */
  readonly mergedBefore: readonly string[];
  readonly local: Tree;
  /** What the new version ships. */
  readonly shipped: Tree;
  /** What its deployment has now. */
  readonly target: Tree;
}

/** To be done in this order. A folder comes before what it holds. */
export interface EtcPlan {
  readonly remove: readonly string[];
  readonly fromShipped: readonly string[];
  readonly fromLocal: readonly string[];
}

/** The node's changes win. It touches nothing else in the target, so that a hook's files stay. */
export function planEtc({ changes, mergedBefore, local, shipped, target }: EtcTrees): EtcPlan {
  const wanted = wantedSources({ changes, mergedBefore, local, shipped, target });
  const plan = { remove: [] as string[], fromShipped: [] as string[], fromLocal: [] as string[] };
  const gone = new Set<string>();
  const present = (path: string): Entry | undefined =>
    ancestorsOf(path).some((folder) => gone.has(folder)) ? undefined : target.get(path);

  for (const path of [...wanted.keys()].sort()) {
    const source = wanted.get(path);
    const [entry, current] = [source?.get(path), present(path)];
    if (isSame(entry, current)) continue;
    if (current && current.isFolder !== entry?.isFolder) {
      plan.remove.push(path);
      gone.add(path);
    }
    if (entry) (source === local ? plan.fromLocal : plan.fromShipped).push(path);
  }
  return plan;
}

/** For each path to bring up to date, the tree that says what it must be. */
function wantedSources({ changes, mergedBefore, local, shipped, target }: EtcTrees): Map<string, Tree> {
  const wanted = new Map<string, Tree>();
  const undone = new Set(mergedBefore);
  const isUndone = (path: string): boolean => [...ancestorsOf(path), path].some((each) => undone.has(each));
  for (const { path } of changes) undone.delete(path);
  for (const path of [...undone, ...shipped.keys()]) if (isUndone(path)) wanted.set(path, shipped);

  for (const { path } of changes) wanted.set(path, local);
  for (const { path } of changes.filter(({ change }) => change !== "removed"))
    for (const folder of ancestorsOf(path))
      // The new version may have dropped the folder, or made it a link, which must not be written through.
      if (!(wanted.get(folder) ?? target).get(folder)?.isFolder) wanted.set(folder, local);

  for (const path of wanted.keys())
    if (ancestorsOf(path).some((folder) => wanted.has(folder) && !wanted.get(folder)?.get(folder)?.isFolder))
      wanted.delete(path);
  return wanted;
}

/** Below /etc, outermost first. */
function ancestorsOf(path: string): string[] {
  const folder = dirname(path);
  return folder === "/etc" ? [] : [...ancestorsOf(folder), folder];
}
