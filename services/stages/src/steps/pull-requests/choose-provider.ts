import { hasExpression } from "../../expressions/template.ts";
import { parseRepository } from "../../clients/hosting/repository.ts";
import { connectToGitHub } from "../../clients/github/pull-requests.ts";
import { connectToGitLab } from "../../clients/gitlab/merge-requests.ts";
import type { Connect } from "../../clients/hosting/provider.ts";

const PROVIDERS: ReadonlyMap<string, Connect> = new Map<string, Connect>([
  ["github", connectToGitHub],
  ["gitlab", connectToGitLab],
]);

const HOSTNAMES = Object.entries({
  github: /github|\.ghe\.com$/,
  gitlab: /gitlab/,
  gitea: /gitea|^codeberg\.org$/,
  azure: /(^|\.)(dev\.azure|visualstudio)\.com$/,
  bitbucket: /bitbucket/,
});

/** Up to where a URL's path begins. */
const AUTHORITY = /^([a-z]+:\/\/[^/]+\/|[^/:]+:(?!\/\/))/i;

/** The provider that is named, else the one that the host's name suggests. A string says why there is none. */
export function chooseProvider(named: string | undefined, hostname: string): Connect | string {
  const name = named || HOSTNAMES.find(([, pattern]) => pattern.test(hostname))?.[0];
  if (name === undefined) return `pull requests on ${hostname} need "provider" set to github or gitlab`;
  return PROVIDERS.get(name) ?? `pull requests on ${name} are not supported, only on github and gitlab`;
}

/** Checks a config before its expressions are evaluated, so it accepts whatever they could change. */
export function unsupportedProvider({
  provider,
  repoURL,
}: Readonly<Record<string, unknown>>): string | undefined {
  const named = typeof provider === "string" ? provider : "";
  const hostname = typeof repoURL === "string" ? literalHostname(repoURL) : undefined;
  if (hasExpression(named) || (named === "" && hostname === undefined)) return undefined;
  const choice = chooseProvider(named, hostname ?? "");
  return typeof choice === "string" ? choice : undefined;
}

function literalHostname(repoURL: string): string | undefined {
  const [authority = ""] = AUTHORITY.exec(repoURL) ?? [];
  return hasExpression(authority) ? undefined : parseRepository(authority)?.hostname;
}
