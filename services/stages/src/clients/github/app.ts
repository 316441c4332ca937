import { createPrivateKey, hash, type KeyObject, sign } from "node:crypto";
import { githubClient } from "./client.ts";
import { onGitHub } from "./repository.ts";
import { repositoryAt } from "../hosting/repository.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import type { Credential } from "../credentials/credential.ts";

/** A token must outlast the clone or push that it is handed to. */
const MARGIN_MS = 10 * 60_000;

const tokens = new Map<string, { readonly token: string; readonly usableUntil: number }>();

/** Exchanges a GitHub App's key for a token that is good for this one repository. `secretData` is decoded. */
export async function githubAppCredential(
  secretData: Readonly<Record<string, string | undefined>>,
  repoURL: string,
  signal: AbortSignal,
): Promise<Credential> {
  const { issuer, installation, privateKey } = appIn(secretData);
  const { baseUrl, owner, repo } = onGitHub(repositoryAt(repoURL));
  for (const [key, { usableUntil }] of tokens) if (usableUntil <= Date.now()) tokens.delete(key);

  // With the private key in it, so that knowing an App's public ids is not enough to be handed its token.
  const key = hash("sha256", JSON.stringify([baseUrl, owner, repo, issuer, installation, privateKey]));
  let token = tokens.get(key)?.token;
  if (token === undefined) {
    const jwt = appJwt(issuer, parseKey(privateKey), Date.now());
    const github = await githubClient(baseUrl, { token: jwt, account: privateKey, signal });
    const { data } = await github.request("POST /app/installations/{installation_id}/access_tokens", {
      installation_id: installation,
      repositories: [repo],
    });
    token = data.token;
    tokens.set(key, { token, usableUntil: Date.parse(data.expires_at) - MARGIN_MS || 0 });
  }
  return { kind: "password", username: "x-access-token", password: token };
}

interface App {
  readonly issuer: string;
  readonly installation: number;
  readonly privateKey: string;
}

function appIn(data: Readonly<Record<string, string | undefined>>): App {
  const issuer = data.githubAppClientID?.trim() || data.githubAppID?.trim();
  const installation = Number(data.githubAppInstallationID);
  const privateKey = data.githubAppPrivateKey?.trim();
  if (!issuer) throw new TerminalError("a GitHub App needs githubAppClientID or githubAppID");
  if (!Number.isSafeInteger(installation) || installation <= 0)
    throw new TerminalError("a GitHub App needs a number as its githubAppInstallationID");
  if (!privateKey) throw new TerminalError("a GitHub App needs githubAppPrivateKey");
  return { issuer, installation, privateKey };
}

export function parseKey(text: string): KeyObject {
  try {
    // Kargo once asked for the PEM in a second layer of base64.
    return createPrivateKey(text.includes("-----") ? text : Buffer.from(text, "base64"));
  } catch (cause) {
    throw new TerminalError("githubAppPrivateKey is not a private key in PEM form", { cause });
  }
}

/** GitHub allows ten minutes. A minute at each end is left for the clocks to differ. */
export function appJwt(issuer: string, key: KeyObject, now: number): string {
  const seconds = Math.floor(now / 1000);
  const signed = [
    { alg: "RS256", typ: "JWT" },
    { iss: issuer, iat: seconds - 60, exp: seconds + 9 * 60 },
  ]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  return `${signed}.${sign("sha256", Buffer.from(signed), key).toString("base64url")}`;
}
