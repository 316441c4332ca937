import { KARGO } from "@slipway/resources";
import { z } from "zod";
import { parseRepository } from "../hosting/repository.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import type { CredentialSecret } from "./match.ts";

const repositoriesByProject = z.record(z.string(), z.array(z.string()).nullable());

/** Whether the Secret's token scopes, if it has any, let this Project use it for this repository. */
export function isInScope(secret: CredentialSecret, project: string, repoURL: string): boolean {
  if (secret.scopes === undefined) return true;
  // The name is read as it is for the token request. GitHub ignores its case.
  const name = parseRepository(repoURL)?.path.split("/").at(-1)?.toLowerCase();
  const allowed = parseScopes(secret.scopes, secret.name).get(project) ?? [];
  return allowed.some((each) => each.toLowerCase() === name);
}

function parseScopes(text: string, secretName: string): Map<string, string[] | null> {
  try {
    return new Map(Object.entries(repositoriesByProject.parse(JSON.parse(text))));
  } catch {
    // The cause is left out, since it may quote other Projects' repositories.
    throw new TerminalError(
      `the annotation ${KARGO.githubTokenScopes} of Secret ${secretName} must be JSON such as {"project": ["repository"]}`,
    );
  }
}
