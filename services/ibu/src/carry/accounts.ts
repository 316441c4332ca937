import { TerminalError } from "../host/host.ts";

/** Each has a line for an account, with its name first. */
export const ACCOUNT_FILES = ["/etc/passwd", "/etc/group", "/etc/shadow", "/etc/gshadow"];
const WITH_IDS = ["/etc/passwd", "/etc/group"];

export interface AccountTexts {
  /** As the old version shipped it. */
  readonly base: string;
  readonly local: string;
  /** As the new version ships it. */
  readonly shipped: string;
}

function accountsIn(text: string): Map<string, { line: string; id: string | undefined }> {
  const lines = text.split("\n").filter((line) => /^[^#\s:][^:]*:/.test(line));
  return new Map(lines.map((line) => [line.split(":")[0] ?? "", { line, id: line.split(":")[2] }]));
}

/**
 * The text to append to the node's file, for the accounts that the new version adds. The node's own lines never
 * change, because the files that it carries over are owned by their ids.
 */
export function addedAccounts(file: string, texts: AccountTexts): string {
  const [base, local, shipped] = [accountsIn(texts.base), accountsIn(texts.local), accountsIn(texts.shipped)];
  const added = [...shipped].filter(([name]) => !base.has(name) && !local.has(name));
  if (added.length === 0) return "";

  const holders = new Map([...local].map(([name, { id }]) => [id, name]));
  for (const [name, { id }] of WITH_IDS.includes(file) ? added : []) {
    const holder = holders.get(id);
    if (holder !== undefined && shipped.get(holder)?.id !== id)
      throw new TerminalError(
        `the new version adds ${name} to ${file} with the id ${id}, which this node has given to ${holder}`,
      );
  }
  const separator = texts.local === "" || texts.local.endsWith("\n") ? "" : "\n";
  return separator + added.map(([, { line }]) => `${line}\n`).join("");
}

/** The accounts whose id differs between two files, by their old id. Of two lines with one name, the later counts. */
export function movedIds(before: string, after: string): Map<string, string> {
  const now = accountsIn(after);
  const moved = [...accountsIn(before)].filter(([name, { id }]) => (now.get(name)?.id ?? id) !== id);
  return new Map(moved.map(([name, { id = "" }]) => [id, name]));
}
