// The URLs that kustomize takes in place of a path.
import { type Address, parseAddress } from "../../../clients/git/address.ts";
import { TerminalError } from "../../../model/terminal-error.ts";
import { duration } from "../../duration.ts";

/** A directory in a git repository. */
export interface RemoteBase {
  readonly address: Address;
  readonly path: string;
  readonly ref: string;
  readonly submodules: boolean;
  readonly timeoutMs: number;
}

const REMOTE = /^(git::|(https?|ssh|file):|[a-z][\w+.-]*:\/\/|[a-z][a-z\d-]*@|github\.com[/:])/i;
const GITHUB = /^(?:(https?|ssh):\/\/)?([a-z][a-z\d-]*@)?github\.com[/:]/i;
const HOST = /^(?:[a-z]+:\/\/[^/]*\/|[^:/]+[:/])/i;
/** In order, the ways to tell where a repository ends and a path in it starts. Two segments are the last resort. */
const MARKED = [/^((?:.*?\/)?_git\/[^/]+)(.*)$/, /^(.+?)\/\/(.*)$/, /^(.+?\.git)(\/.*|)$/];
const TWO_SEGMENTS = /^(\/?[^/]+\/[^/]+)(.*)$/;
const MAX_LENGTH = 2048;
const DEFAULT_TIMEOUT_MS = 300_000;

/** Whether kustomize would download or clone it, even if a local file had that name. */
export function isRemote(reference: string): boolean {
  return REMOTE.test(reference);
}

/** For a message. A user name and a query can both hold a token. */
export function withoutSecrets(reference: string): string {
  return reference
    .slice(0, MAX_LENGTH)
    .replace(/\/\/[^/]*@/, "//")
    .replace(/\?.*/s, "");
}

/** `either` is for an HTTP URL whose form does not tell. Only the server's answer does. */
export function kindOf(reference: string): "file" | "repository" | "either" {
  if (reference.length > MAX_LENGTH) throw new TerminalError(`it is longer than ${MAX_LENGTH} characters`);
  const path = /^https?:\/\//i.test(reference) ? URL.parse(reference)?.pathname : undefined;
  if (path === undefined) return "repository";
  if (/\.(ya?ml|json)$/i.test(path)) return "file";
  return MARKED.some((marker) => marker.test(path)) ? "repository" : "either";
}

export function parseRemoteBase(reference: string): RemoteBase {
  const [, location = "", search = ""] = /^(?:git::)?([^?]*)(.*)$/is.exec(reference) ?? [];
  const url = location.replace(GITHUB, (_all, scheme: string | undefined, user: string | undefined) =>
    (scheme ? scheme.toLowerCase() === "ssh" : user) ? `${user ?? "git@"}github.com:` : "https://github.com/",
  );
  const host = HOST.exec(url)?.[0] ?? url;
  const rest = url.slice(host.length);
  const [, repository = rest, path = ""] =
    [...MARKED, TWO_SEGMENTS].map((form) => form.exec(rest)).find(Boolean) ?? [];

  const query = new URLSearchParams(search);
  const ref = query.get("ref") || query.get("version") || "HEAD";
  // It becomes half of a refspec.
  if (/^[-+]|[\s:^~*?[\\\p{Cc}]/u.test(ref))
    throw new TerminalError("its ref is not a branch, tag or commit");
  const timeout = duration.safeParse(query.get("timeout")?.replace(/^\d+$/, "$&s"));
  return {
    address: parseAddress(host + repository),
    path: path.replace(/^\/+/, ""),
    ref,
    submodules: !/^(0|f|false)$/i.test(query.get("submodules") ?? ""),
    timeoutMs: timeout.data ?? DEFAULT_TIMEOUT_MS,
  };
}
