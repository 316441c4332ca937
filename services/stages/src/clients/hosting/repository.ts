import { TerminalError } from "../../model/terminal-error.ts";

/** Where a git repository is on the web. */
export interface Repository {
  /** An SSH URL stands for HTTPS on the same host. */
  readonly origin: string;
  readonly hostname: string;
  /** Such as `group/subgroup/name`. */
  readonly path: string;
}

const SCP_STYLE = /^((?:[^@/:]+@)?[^@/:]+):(?!\/\/)/;
/** These serve SSH on port 443, and no API. */
const SSH_ALIAS = /^(?:ssh|altssh)\.(?=git(?:hub|lab)\.com$)/;

export function parseRepository(repoURL: string): Repository | undefined {
  const url = URL.parse(repoURL.trim().replace(SCP_STYLE, "ssh://$1/"));
  if (url === null || !["http:", "https:", "ssh:"].includes(url.protocol)) return undefined;
  const hostname = url.hostname.toLowerCase().replace(SSH_ALIAS, "");
  const origin = url.protocol === "ssh:" ? `https://${hostname}` : url.origin;
  const segments = url.pathname.split("/").filter((segment) => segment !== "");
  return { origin, hostname, path: segments.join("/").replace(/\.git$/, "") };
}

export function repositoryAt(repoURL: string): Repository {
  const repository = parseRepository(repoURL);
  // The URL is not quoted, since it may hold a password.
  if (!repository?.path.includes("/"))
    throw new TerminalError("repoURL is not the HTTP or SSH address of an owner's repository");
  return repository;
}
