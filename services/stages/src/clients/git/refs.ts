import { TerminalError } from "../../model/terminal-error.ts";

/** What `git check-ref-format` refuses, and a leading dash. */
const MALFORMED = /^$|^[-/]|[\p{Cc} ~^:?*[\\]|\.\.|@\{|\/\/|(^|\/)\.|\.lock(\/|$)|[/.]$|^(@|HEAD)$/u;

export function branchRef(name: string): string {
  return `refs/heads/${checked("branch", name)}`;
}

export function tagRef(name: string): string {
  return `refs/tags/${checked("tag", name)}`;
}

/** Where a fetched branch is kept. */
export function trackingRef(branch: string): string {
  return `refs/remotes/origin/${checked("branch", branch)}`;
}

function checked(kind: string, name: string): string {
  if (MALFORMED.test(name)) throw new TerminalError(`${JSON.stringify(name)} is not a valid ${kind} name`);
  return name;
}
