import type { Repository } from "../hosting/repository.ts";
import { TerminalError } from "../../model/terminal-error.ts";

export interface GitHubRepository {
  readonly baseUrl: string;
  readonly owner: string;
  readonly repo: string;
}

export function onGitHub({ origin, hostname, path }: Repository): GitHubRepository {
  const [owner, repo, ...rest] = path.split("/");
  if (owner === undefined || repo === undefined || rest.length > 0)
    throw new TerminalError(`a GitHub repository's path is OWNER/NAME, not ${JSON.stringify(path)}`);
  const host = hostname.replace(/^www\./, "");
  const hostedByGitHub = host === "github.com" || host.endsWith(".ghe.com");
  return { baseUrl: hostedByGitHub ? `https://api.${host}` : `${origin}/api/v3`, owner, repo };
}
