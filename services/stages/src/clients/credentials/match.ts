import { isLoopbackUrl } from "@slipway/http/redirect";
import { defineTask } from "@slipway/workers/task";
import type { RE2JS } from "re2js";
import { compileRegex } from "../../model/patterns.ts";
import { normalizeChartUrl, normalizeGitUrl, normalizeImageUrl } from "../../model/repository-urls.ts";
import type { CredentialType } from "./credential.ts";

/** A Secret's values, as text. */
export type SecretData = Readonly<Record<string, string>>;

export interface CredentialSecret {
  /** `namespace/name`. */
  readonly name: string;
  readonly data: SecretData;
  /** The annotation that says which Project may use it for which repositories. */
  readonly scopes?: string | undefined;
  /** Whether every Project may push to a registry with it, if it is shared. */
  readonly allowsPush?: boolean;
}

const NORMALIZE: Readonly<Record<CredentialType, (url: string) => string>> = {
  git: normalizeGitUrl,
  helm: normalizeChartUrl,
  image: normalizeImageUrl,
};

/** No tenant controls these hosts, so a shared Secret's pattern may match them with a wildcard. */
const PUBLIC_HOSTS = ["github.com", "gitlab.com", "bitbucket.org"];

interface Lookup {
  readonly secrets: readonly CredentialSecret[];
  readonly type: CredentialType;
  readonly repoURL: string;
  readonly isShared: boolean;
}

/** Gives the Secret's name. */
export const MATCH_SECRET = defineTask(
  "matching the Secrets' repoURL patterns",
  ({ secrets, type, repoURL, isShared }: Lookup) => matchSecret(secrets, type, repoURL, { isShared })?.name,
);

export function hasPattern({ data }: CredentialSecret): boolean {
  return data.repoURLIsRegex?.trim() === "true";
}

/** The first Secret, in name order, that matches this repository. */
export function matchSecret(
  secrets: readonly CredentialSecret[],
  type: CredentialType,
  repoURL: string,
  { isShared = false } = {},
): CredentialSecret | undefined {
  const normalize = NORMALIZE[type];
  const normalized = normalize(repoURL);
  return secrets
    .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    .find((secret) => {
      const wanted = secret.data.repoURL?.trim();
      if (!wanted) return false;
      return hasPattern(secret)
        ? matchesAny(wanted, [repoURL, normalized], isShared)
        : normalize(wanted) === normalized;
    });
}

function matchesAny(pattern: string, urls: readonly string[], isShared: boolean): boolean {
  try {
    const regex = compileRegex(pattern);
    return urls.some((url) => (isShared ? matchesByHost(regex, url) : regex.matcher(url).find()));
  } catch {
    // One malformed Secret must not cut off every repository whose Secret sorts after it.
    return false;
  }
}

/**
 * Whether the pattern matches, and names the URL's host or a domain that the host is in. A tenant chooses the URL, and
 * could otherwise have `git\.example` or `git\.example.*` send a shared password to `https://git.example.mine.test`.
 */
function matchesByHost(regex: RE2JS, url: string): boolean {
  const match = regex.matcher(url);
  if (!match.find()) return false;
  const [upToHostEnd = "", host = ""] = /^\s*(?:\w+:\/\/)?(?:[^/?#]*@)?(\[.*?\]|[^/:?#]*)/.exec(url) ?? [];
  const [start, hostEnd] = [match.start(), upToHostEnd.length];
  const startsAtLabel = start <= hostEnd - host.length || url[start] === "." || url[start - 1] === ".";
  if (!(start < hostEnd && hostEnd <= match.end() && startsAtLabel)) return false;
  if (PUBLIC_HOSTS.includes(host) || isLoopbackUrl({ hostname: host })) return true;

  // If the pattern still matches with one character of the domain changed, a wildcard stands there.
  const domain = host
    .split(".")
    .slice(host.endsWith(".") ? -3 : -2)
    .join(".");
  for (let at = hostEnd - domain.length; at < hostEnd; at++) {
    const changed = url.slice(0, at) + (url[at]?.toLowerCase() === "q" ? "z" : "q") + url.slice(at + 1);
    if (url[at] !== "." && regex.matcher(changed).find()) return false;
  }
  return true;
}
