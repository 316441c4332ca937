import { TerminalError } from "../../model/terminal-error.ts";
import type { Repository } from "../hosting/repository.ts";

/** Where the repository's routes are. Another host is never sent to bitbucket.org, which would then get its token. */
export function bitbucketApiUrl({ origin, hostname, path }: Repository): string {
  if (path.split("/").length !== 2)
    throw new TerminalError(
      `a Bitbucket Cloud repository's path is WORKSPACE/NAME, not ${JSON.stringify(path)}; Bitbucket Data Center has another API, which is not supported`,
    );
  const api = /^(www\.)?bitbucket\.org$/.test(hostname) ? "https://api.bitbucket.org" : origin;
  return `${api}/2.0/repositories/${path}`;
}
