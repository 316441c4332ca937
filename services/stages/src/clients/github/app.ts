import { createPrivateKey } from "node:crypto";
import { githubClient } from "./client.ts";
import { newTokens } from "./new-tokens.ts";
import { isRejection } from "../hosting/errors.ts";
import { MAX_PARSED_MIB } from "../hosting/trim-reply.ts";
import { type Installation, InstallationTokens } from "./installation-tokens.ts";
import { type GitHubRepository, onGitHub } from "./repository.ts";
import { repositoryAt } from "../hosting/repository.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import type { Credential } from "../credentials/credential.ts";

const tokens = new InstallationTokens();

/** Exchanges a GitHub App's key for a token that is good for this one repository. `secretData` is decoded. */
export async function githubAppCredential(
  secretData: Readonly<Record<string, string | undefined>>,
  repoURL: string,
  signal: AbortSignal,
): Promise<Credential> {
  const app = appIn(secretData);
  const repository = onGitHub(repositoryAt(repoURL));
  const password = await tokens.get({ ...app, baseUrl: repository.baseUrl, repo: repository.repo }, signal);
  if (newTokens.isUnproven(password)) await awaitAcceptance(repository, password, signal);
  return { kind: "password", username: "x-access-token", password };
}

/** Git would take a refusal of the new token for a missing repository, so the API is asked until it is accepted. */
async function awaitAcceptance(
  { baseUrl, ...here }: GitHubRepository,
  token: string,
  signal: AbortSignal,
): Promise<void> {
  const github = await githubClient(baseUrl, { token, maxBytes: MAX_PARSED_MIB << 20, signal });
  try {
    await github.request("GET /repos/{owner}/{repo}", here);
  } catch (error) {
    if (!isRejection(error, 401, 403, 404)) throw error;
    throw new Error(`GitHub keeps refusing the token that it issued to the App: ${error.message}`, {
      cause: error,
    });
  }
}

function appIn(data: Readonly<Record<string, string | undefined>>): Omit<Installation, "baseUrl"> {
  const appId = data.githubAppClientID?.trim() || data.githubAppID?.trim();
  const installationId = Number(data.githubAppInstallationID);
  const privateKey = data.githubAppPrivateKey?.trim();
  if (!appId) throw new TerminalError("a GitHub App needs githubAppClientID or githubAppID");
  if (!Number.isSafeInteger(installationId) || installationId <= 0)
    throw new TerminalError("a GitHub App needs a number as its githubAppInstallationID");
  if (!privateKey) throw new TerminalError("a GitHub App needs githubAppPrivateKey");
  return { appId, installationId, privateKey: parseKey(privateKey) };
}

/** Returns the key as PKCS #8 PEM. */
export function parseKey(text: string): string {
  try {
    // Kargo once asked for the PEM in a second layer of base64.
    const key = createPrivateKey(text.includes("-----") ? text : Buffer.from(text, "base64"));
    return key.export({ type: "pkcs8", format: "pem" }).toString();
  } catch (cause) {
    throw new TerminalError("githubAppPrivateKey is not a private key in PEM form", { cause });
  }
}
