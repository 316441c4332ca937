import { TerminalError } from "../../model/terminal-error.ts";
import type { Repository } from "../hosting/repository.ts";

/** The paths under which an address may leave out a project that has its repository's name. */
const WITHOUT_PROJECT =
  /^https:\/\/(dev\.azure\.com\/[^/]+|[^/]+\.visualstudio\.com(\/DefaultCollection)?)$/i;

/** Where the repository's routes are. What precedes the project is an organization, or a server's collection. */
export function azureApiUrl({ origin, path }: Repository): string {
  const [, parent, name] = /^(.+)\/_git\/([^/]+)$/.exec(`${origin}/${path}`) ?? [];
  if (parent === undefined)
    throw new TerminalError(
      `an Azure DevOps repository's path is ORGANIZATION/PROJECT/_git/NAME, not ${JSON.stringify(path)}`,
    );
  const project = WITHOUT_PROJECT.test(parent) ? `${parent}/${name}` : parent;
  return `${project}/_apis/git/repositories/${name}`;
}
