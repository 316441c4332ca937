import { createPrivateKey } from "node:crypto";
import { type Installation, InstallationTokens } from "./installation-tokens.ts";
import { onGitHub } from "./repository.ts";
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
  const { baseUrl, repo } = onGitHub(repositoryAt(repoURL));
  const password = await tokens.get({ ...app, baseUrl, repo }, signal);
  return { kind: "password", username: "x-access-token", password };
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
