import { type CarryRules, holdsAny, isWithin, PER_STATEROOT } from "./rules.ts";
import { type Entry, isSame } from "./tree.ts";

export interface VarPath {
  readonly path: string;
  readonly isFolder: boolean;
  /** What the new stateroot has there. */
  readonly shipped: Entry | undefined;
  /** Both are given only for a file that both versions ship: the old one's, and the node's. */
  readonly base?: Entry | undefined;
  readonly local?: Entry | undefined;
}

export interface Treatment {
  /** `enter` makes the folder, and treats each thing in it on its own. */
  readonly action: "skip" | "copy" | "link" | "enter";
  /** Whether what the new stateroot has there is removed first. */
  readonly clear: boolean;
}

/** The node's file wins over a seed's, unless it is an earlier seed's file that the node never changed. */
export function treatmentOf({ path, isFolder, shipped, base, local }: VarPath, rules: CarryRules): Treatment {
  const isPinned = isWithin(path, rules.pinned);
  if (isWithin(path, rules.excluded) || (base && isSame(base, local) && !isPinned))
    return { action: "skip", clear: false };

  const isLinked = isFolder && rules.linked.includes(path) && !holdsAny(path, rules.excluded);
  const isReplaced = isLinked || (isPinned && !holdsAny(path, PER_STATEROOT));
  const clear = shipped !== undefined && (isReplaced || shipped.isFolder !== isFolder);
  if (isLinked) return { action: "link", clear };
  const isMerged = shipped !== undefined && !clear;
  const mustEnter = isFolder && (isMerged || holdsAny(path, [...rules.excluded, ...rules.linked]));
  return { action: mustEnter ? "enter" : "copy", clear };
}
