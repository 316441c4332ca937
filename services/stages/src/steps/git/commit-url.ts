import { parseRepository, providerAt, type ProviderName } from "../../clients/hosting/repository.ts";

const PAGES: Readonly<Record<ProviderName, string>> = {
  github: "commit",
  gitlab: "-/commit",
  gitea: "commit",
  azure: "commit",
  bitbucket: "commits",
};

/** A commit's web page, as an output. Nothing if the provider is neither given nor in the host's name. */
export function commitUrl(
  repoURL: string,
  commit: string,
  named: ProviderName | undefined,
): { readonly commitURL?: string } {
  const site = parseRepository(repoURL);
  const provider = named ?? providerAt(site?.hostname ?? "");
  if (!site || !provider) return {};
  return { commitURL: `${site.origin}/${site.path}/${PAGES[provider]}/${commit}` };
}
