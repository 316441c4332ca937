import { TerminalError } from "../../model/terminal-error.ts";

/** A repository's URL, checked so that git cannot read it as a local path, an option or a remote helper. */
export interface Address {
  /** The URL for git. An HTTP URL's user name is removed, since it may be a token. */
  readonly url: string;
  /** Scheme, host and port. A credential is sent only to this origin. */
  readonly origin: string;
  /** With no slash at either end. */
  readonly path: string;
  readonly transport: "http" | "ssh";
}

const SSH_USER_AND_HOST = String.raw`(?:\w[\w.+-]*@)?(\w[\w.-]*|\[[\da-f:]+\])`;
const SSH_URL = new RegExp(String.raw`^ssh://${SSH_USER_AND_HOST}(?::(\d+))?(/.+)$`, "i");
const SCP_LIKE = new RegExp(String.raw`^${SSH_USER_AND_HOST}:()(?![:-]|//)(.+)$`, "i");

export function parseAddress(repoURL: string): Address {
  const text = repoURL.trim();
  // Neither message quotes the URL, since a password may be what is wrong with it.
  if (/^\w+:\/\/[^/]*:[^/]*@/.test(text))
    throw new TerminalError("a repository's URL must not hold a password: put it in a Secret");
  const address = /\p{Cc}/u.test(text) ? undefined : (httpAddress(text) ?? sshAddress(text));
  if (address) return address;
  throw new TerminalError(
    "a repository's URL must be https://host/path, http://host/path, ssh://host/path or user@host:path",
  );
}

/** The URL of a submodule, which may be relative to its parent's. */
export function resolveAddress(parent: Address, url: string): Address {
  if (!/^\.\.?\//.test(url)) return parseAddress(url);
  const path = new URL(url, `http://host/${parent.path}/`).pathname.slice(1);
  return parseAddress(parent.url.slice(0, parent.url.lastIndexOf(parent.path)) + path);
}

function httpAddress(text: string): Address | undefined {
  if (!/^https?:\/\/[^/]/i.test(text) || !URL.canParse(text)) return undefined;
  const { origin, pathname, search, hash } = new URL(text);
  if (search || hash) return undefined;
  return { url: origin + pathname, origin, path: withoutSlashes(pathname), transport: "http" };
}

function sshAddress(url: string): Address | undefined {
  const [, host, port, path] = SSH_URL.exec(url) ?? SCP_LIKE.exec(url) ?? [];
  if (host === undefined || path === undefined) return undefined;
  const origin = `ssh://${host.toLowerCase()}:${port || 22}`;
  return { url, origin, path: withoutSlashes(path), transport: "ssh" };
}

function withoutSlashes(path: string): string {
  return path.replace(/^\/|\/$/g, "");
}
