import { normalizeGitUrl } from "../model/repository-urls.ts";

/**
 * The host and path of a repository or a pull request, which are the same over HTTPS and SSH. A sender often names only
 * one of a repository's addresses, and a Warehouse may use another.
 */
export function locationOf(address: string): string {
  const url = URL.parse(normalizeGitUrl(address.split(/[?#]/, 1).join("")));
  if (url === null) return address;
  return (
    `${url.hostname}${url.pathname.replace(/\/+/, "/")}`
      // Azure DevOps has other hosts for SSH and for older organizations.
      .replace(/^(?:ssh\.dev\.azure|vs-ssh\.visualstudio)\.com\/v3\/([^/]+\/[^/]+)/, "dev.azure.com/$1/_git")
      .replace(/^([^./]+)\.visualstudio\.com(?:\/defaultcollection)?/, "dev.azure.com/$1")
      .toLowerCase()
  );
}
