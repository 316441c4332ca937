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
/** These serve SSH, and no API. */
const SSH_ALIAS = /^(?:ssh|altssh)\.(?=(?:git(?:hub|lab)\.com|bitbucket\.org)$)/;
const AZURE_SSH = /^(?:ssh\.dev\.azure|vs-ssh\.visualstudio)\.com$/;

export function parseRepository(repoURL: string): Repository | undefined {
  const url = URL.parse(repoURL.trim().replace(SCP_STYLE, "ssh://$1/"));
  if (url === null || !["http:", "https:", "ssh:"].includes(url.protocol)) return undefined;
  const hostname = url.hostname.toLowerCase().replace(SSH_ALIAS, "");
  const origin = url.protocol === "ssh:" ? `https://${hostname}` : url.origin;
  const segments = url.pathname.split("/").filter((segment) => segment !== "");
  const path = segments.join("/").replace(/\.git$/, "");
  if (!AZURE_SSH.test(hostname)) return { origin, hostname, path };
  const webPath = path.replace(/^v3\/(.+)\/([^/]+)$/, "$1/_git/$2");
  return { origin: "https://dev.azure.com", hostname: "dev.azure.com", path: webPath };
}

export const PROVIDER_NAMES = ["github", "gitlab", "gitea", "azure", "bitbucket"] as const;
export type ProviderName = (typeof PROVIDER_NAMES)[number];

/** An organization's name is part of some hosts' names, so the exact ones come first. */
const HOSTNAMES: readonly (readonly [ProviderName, RegExp])[] = [
  ["azure", /(^|\.)(dev\.azure|visualstudio)\.com$/],
  ["github", /github|\.ghe\.com$/],
  ["gitlab", /gitlab/],
  ["gitea", /gitea|forgejo|^codeberg\.org$/],
  ["bitbucket", /bitbucket/],
];

/** The provider that a host's name suggests. */
export function providerAt(hostname: string): ProviderName | undefined {
  return HOSTNAMES.find(([, pattern]) => pattern.test(hostname))?.[0];
}

export function repositoryAt(repoURL: string): Repository {
  const repository = parseRepository(repoURL);
  // The URL is not quoted, since it may hold a password.
  if (!repository?.path.includes("/"))
    throw new TerminalError("repoURL is not the HTTP or SSH address of an owner's repository");
  return repository;
}
