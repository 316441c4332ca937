import { connectToAzureDevOps } from "../../clients/azure-devops/pull-requests.ts";
import { connectToBitbucket } from "../../clients/bitbucket/pull-requests.ts";
import { connectToGitea } from "../../clients/gitea/pull-requests.ts";
import { connectToGitHub } from "../../clients/github/pull-requests.ts";
import { connectToGitLab } from "../../clients/gitlab/merge-requests.ts";
import type { Connect } from "../../clients/hosting/provider.ts";
import {
  parseRepository,
  PROVIDER_NAMES,
  providerAt,
  type ProviderName,
} from "../../clients/hosting/repository.ts";
import { hasExpression } from "../../expressions/template.ts";

const PROVIDERS: Readonly<Record<ProviderName, Connect>> = {
  github: connectToGitHub,
  gitlab: connectToGitLab,
  gitea: connectToGitea,
  azure: connectToAzureDevOps,
  bitbucket: connectToBitbucket,
};

/** Up to where a URL's path begins. */
const AUTHORITY = /^([a-z]+:\/\/[^/]+\/|[^/:]+:(?!\/\/))/i;

/** The provider that is named, else the one that the host's name suggests. A string says why there is none. */
export function chooseProvider(named: string | undefined, hostname: string): Connect | string {
  const choices = `one of ${PROVIDER_NAMES.join(", ")}`;
  if (named) {
    const name = PROVIDER_NAMES.find((each) => each === named);
    return name ? PROVIDERS[name] : `the provider ${JSON.stringify(named)} is not ${choices}`;
  }
  const name = providerAt(hostname);
  if (name === "bitbucket" && !/(^|\.)bitbucket\.org$/.test(hostname))
    return `pull requests on Bitbucket Data Center, which ${hostname} seems to be, are not supported`;
  return name ? PROVIDERS[name] : `pull requests on ${hostname} need "provider" set to ${choices}`;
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
