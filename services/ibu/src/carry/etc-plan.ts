import { dirname } from "node:path";
import type { EtcChange } from "../host/host.ts";
import { type CarryRules, holdsAny, isWithin } from "./rules.ts";
import { type Entry, isSame, type Tree } from "./tree.ts";

/** How the node's /etc differs from what its version shipped. A pinned path counts as modified. */
export function localChanges(
  base: Tree,
  local: Tree,
  { pinned, excluded }: Pick<CarryRules, "pinned" | "excluded">,
): EtcChange[] {
  const changes: EtcChange[] = [];
  for (const [path, entry] of local) {
    if (!base.has(path)) changes.push({ path, change: "added" });
    else if (!isSame(entry, base.get(path)) || isWithin(path, pinned))
      changes.push({ path, change: "modified" });
  }
  // A removed folder with an excluded path in it, such as a link to one of Slipway's units, is only emptied.
  const isEmptied = (path: string): boolean => !local.has(path) && holdsAny(path, excluded);
  for (const path of base.keys()) {
    const folder = dirname(path);
    const isTopmost = folder === "/etc" || local.get(folder)?.isFolder || isEmptied(folder);
    if (!local.has(path) && isTopmost && !isEmptied(path)) changes.push({ path, change: "removed" });
  }
  return changes;
}

export interface EtcTrees {
  readonly changes: readonly EtcChange[];
  /** What earlier merges touched. The node may have undone those changes since. */
  readonly mergedBefore: readonly string[];
  readonly local: Tree;
  /** What the new version ships. */
  readonly shipped: Tree;
  /** What its deployment has now. */
  readonly target: Tree;
}

export type Source = "local" | "shipped";

export interface EtcPlan {
  /** These go first. */
  readonly remove: readonly string[];
  /** A folder comes before what it holds. */
  readonly copy: readonly { readonly path: string; readonly from: Source }[];
  /** To be stored before anything is done, for the next merge. */
  readonly touched: readonly string[];
}

/** The node's changes win. What no merge has touched stays as it is in the target, so that a hook's files stay. */
export function planEtc(trees: EtcTrees): EtcPlan {
  const sources = sourcesOf(trees);
  const remove = new Set<string>();
  const copy = [];
  for (const path of [...sources.keys()].sort()) {
    const from = sources.get(path) ?? "shipped";
    const folders = ancestorsOf(path);
    const wanted = (each: string): Entry | undefined => trees[sources.get(each) ?? "target"].get(each);
    if (!folders.every((folder) => wanted(folder)?.isFolder)) continue;

    const [entry, current] = [
      wanted(path),
      folders.some((each) => remove.has(each)) ? undefined : trees.target.get(path),
    ];
    if (isSame(entry, current)) continue;
    if (current && current.isFolder !== entry?.isFolder) remove.add(path);
    if (entry) copy.push({ path, from });
  }
  return {
    remove: [...remove],
    copy,
    touched: [...sources.keys()].filter((path) => sources.get(path) === "local"),
  };
}

/** For each path to bring up to date, the tree that says what it must be. */
function sourcesOf({ changes, mergedBefore, shipped, target }: EtcTrees): Map<string, Source> {
  const sources = new Map<string, Source>(mergedBefore.map((path) => [path, "shipped"]));
  // An earlier merge may have removed a folder, with all that the new version has in it.
  for (const path of shipped.keys())
    if (sources.has(dirname(path)) && !target.get(dirname(path))?.isFolder) sources.set(path, "shipped");
  for (const { path } of changes) sources.set(path, "local");

  for (const { path } of changes.filter(({ change }) => change !== "removed"))
    for (const folder of ancestorsOf(path))
      // The new version may have dropped the folder, or made it a link, which must not be written through.
      if (!shipped.get(folder)?.isFolder || (!target.get(folder)?.isFolder && !sources.has(folder)))
        sources.set(folder, "local");
  return sources;
}

/** Below /etc, outermost first. */
function ancestorsOf(path: string): string[] {
  const folder = dirname(path);
  return folder === "/etc" ? [] : [...ancestorsOf(folder), folder];
}
