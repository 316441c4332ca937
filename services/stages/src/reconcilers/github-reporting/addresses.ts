// Addresses from the cluster are only parsed for names. Every request goes to the configured host.
import { z } from "zod";
import { parseRepository } from "../../clients/hosting/repository.ts";
import { GITHUB_COM, type Host } from "./config.ts";

const segment = z.string().regex(/^(?!\.\.?$)[\w.-]{1,100}$/);

export const repositoryName = z.object({ owner: segment, repo: segment });
export const deploymentName = repositoryName.extend({ deployment_id: z.int().nonnegative() });
export const revisionName = z.string().regex(/^\w[\w./+-]{0,254}$/);

export type RepositoryName = z.infer<typeof repositoryName>;
export type DeploymentName = z.infer<typeof deploymentName>;

/** argocd-commenter knows only github.com's form of an address, whichever host it calls, so that form is kept too. */
const acceptedHosts = (host: Host): Host[] => [host, GITHUB_COM];

export function deploymentAt(address: string, host: Host): DeploymentName | undefined {
  const [, apiUrl, owner, repo, id] =
    /^(.+)\/repos\/([^/]+)\/([^/]+)\/deployments\/(\d+)\/?$/.exec(URL.parse(address)?.href ?? "") ?? [];
  if (!acceptedHosts(host).some((each) => each.apiUrl === apiUrl)) return undefined;
  return deploymentName.safeParse({ owner, repo, deployment_id: Number(id) }).data;
}

export function repositoryOn(repoURL: string, host: Host): RepositoryName | undefined {
  const { hostname, path = "" } = parseRepository(repoURL) ?? {};
  const [owner, repo, ...rest] = path.split("/");
  if (rest.length > 0 || !acceptedHosts(host).some((each) => each.hostname === hostname)) return undefined;
  return repositoryName.safeParse({ owner, repo }).data;
}

/** The address, if it is one that a browser may be sent to. */
export function webUrl(address: string | undefined): string | undefined {
  const url = URL.parse(address ?? "");
  if (url === null || !/^https?:$/.test(url.protocol)) return undefined;
  url.username = url.password = "";
  // A bare origin would otherwise gain a slash.
  return address?.trim() === url.origin ? url.origin : url.href;
}
