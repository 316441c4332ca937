import { parseRepository } from "../../clients/hosting/repository.ts";

export const PROVIDERS = ["github", "gitlab", "gitea", "azure", "bitbucket"] as const;
type Provider = (typeof PROVIDERS)[number];

const PAGES: Readonly<Record<Provider, string>> = {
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
  named: Provider | undefined,
): { readonly commitURL?: string } {
  const site = parseRepository(repoURL);
  const provider = named ?? PROVIDERS.find((name) => site?.hostname.includes(name));
  // Azure's SSH URLs have another host and path than its pages.
  if (!site || !provider || (provider === "azure" && !repoURL.startsWith("http"))) return {};
  return { commitURL: `${site.origin}/${site.path}/${PAGES[provider]}/${commit}` };
}
