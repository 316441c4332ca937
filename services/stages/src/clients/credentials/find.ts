import { messageOf } from "@slipway/async";
import type { ClusterView } from "@slipway/cluster";
import { KARGO, Secret } from "@slipway/resources";
import type { Workers } from "@slipway/workers";
import { TerminalError } from "../../model/terminal-error.ts";
import { identityCredential } from "./clouds/identity.ts";
import { awsKeysCredential, googleKeyCredential } from "./clouds/keys.ts";
import { cloudRegistryOf } from "./clouds/registries.ts";
import type { IdentitySettings } from "./clouds/settings.ts";
import { ALLOW_PUSH, type Credential, type CredentialType, type FindCredential } from "./credential.ts";
import { githubAppCredential } from "../github/app.ts";
import { HostUnavailable } from "../hosting/errors.ts";
import { kindOf } from "./kind.ts";
import { type CredentialSecret, hasPattern, MATCH_SECRET } from "./match.ts";
import { isInScope } from "./scopes.ts";

interface CredentialContext {
  readonly cluster: Pick<ClusterView, "live">;
  readonly workers: Workers;
  readonly signal: AbortSignal;
  readonly settings: IdentitySettings & {
    readonly sharedNamespace: string;
    readonly allowCredentialsOverHttp: boolean;
  };
}

/**
 * A URL that matching and a client would read differently. In `https://a\@b/`, matching takes `b` for the host, and a
 * request goes to `a`. In `/a/../b`, a pattern sees `/a/`, and a request goes to `/b`. Clients drop a tab or line break.
 */
const AMBIGUOUS = /[\\\p{Cc}]|(?:[/:]|%2f|%5c)(?:\.|%2e){2}(?:[/?#;]|%2f|%5c|$)/iu;

/** Reads the Secrets on every call, so a changed password takes effect at once. */
export function credentialFinder(context: CredentialContext, project: string): FindCredential {
  return async (type, repoURL, signal) => {
    if (AMBIGUOUS.test(repoURL.trim()))
      return { kind: "none", reason: "the URL has a .. segment, a backslash or a control character" };
    const secret = await findSecret(context, project, type, repoURL);
    if (secret === undefined) return withoutSecret(context, project, type, repoURL, signal);

    const source = `Secret ${secret.name}`;
    if (isUnencrypted(repoURL, context))
      return {
        kind: "none",
        reason: `${source} is used for an http:// URL only if the stages service has --allow-credentials-over-http`,
      };
    if (type === "git" && !isInScope(secret, project, repoURL))
      return {
        kind: "none",
        reason: `the annotation ${KARGO.githubTokenScopes} of ${source} does not list this repository for ${project}`,
      };
    const credential = await credentialIn(secret, type, repoURL, signal);
    if (credential.kind === "none") return credential;
    if (secret.name.startsWith(`${project}/`)) return { ...credential, source };
    return {
      ...credential,
      source,
      isShared: true,
      ...(type !== "git" && !secret.allowsPush && { isPullOnly: true }),
    };
  };
}

async function withoutSecret(
  context: CredentialContext,
  project: string,
  type: CredentialType,
  repoURL: string,
  signal: AbortSignal,
): Promise<Credential> {
  const namespaces = searchedNamespaces(context, project).join(" or ");
  const reason = `no Secret with the label ${KARGO.credentialType}=${type} in the namespace ${namespaces} has a repoURL that matches`;
  const registry = type === "git" ? undefined : cloudRegistryOf(repoURL);
  if (registry === undefined) return { kind: "none", reason };
  const credential = await identityCredential(registry, project, context.settings, signal);
  return credential.kind === "none"
    ? { kind: "none", reason: `${reason}, and ${credential.reason}` }
    : credential;
}

function isUnencrypted(repoURL: string, { settings }: CredentialContext): boolean {
  return /^\s*http:/i.test(repoURL) && !settings.allowCredentialsOverHttp;
}

function searchedNamespaces({ settings }: CredentialContext, project: string): string[] {
  // An empty name would list every namespace.
  return [project, settings.sharedNamespace].filter(Boolean);
}

async function credentialIn(
  secret: CredentialSecret,
  type: CredentialType,
  repoURL: string,
  signal: AbortSignal,
): Promise<Credential> {
  const { data } = secret;
  const usable = kindOf(secret, type, repoURL);
  if ("error" in usable) throw new TerminalError(usable.error);

  function namingSecret(cause: unknown): never {
    signal.throwIfAborted();
    if (cause instanceof HostUnavailable) throw cause;
    const message = `Secret ${secret.name}: ${messageOf(cause)}`;
    throw cause instanceof TerminalError
      ? new TerminalError(message, { cause })
      : new Error(message, { cause });
  }

  switch (usable.kind) {
    case "password":
      return passwordOf(secret);
    case "ssh":
      return { kind: "ssh", privateKey: data.sshPrivateKey ?? "", knownHosts: data.sshKnownHosts };
    case "githubApp":
      return githubAppCredential(data, repoURL, signal).catch(namingSecret);
    case "ecr":
      return awsKeysCredential(data, repoURL, signal).catch(namingSecret);
    case "google":
      return googleKeyCredential(data, repoURL, signal).catch(namingSecret);
  }
}

/** Says why the Secret for this repository cannot be used, if there is one and it cannot. */
export async function unsupportedCredential(
  context: CredentialContext,
  project: string,
  type: CredentialType,
  repoURL: string,
): Promise<string | undefined> {
  if (isUnencrypted(repoURL, context) || AMBIGUOUS.test(repoURL.trim())) return undefined;
  const secret = await findSecret(context, project, type, repoURL);
  const usable = secret && kindOf(secret, type, repoURL);
  return usable && "error" in usable ? usable.error : undefined;
}

async function findSecret(
  context: CredentialContext,
  project: string,
  type: CredentialType,
  repoURL: string,
): Promise<CredentialSecret | undefined> {
  const { cluster, workers, signal } = context;
  const selector = { matchLabels: { [KARGO.credentialType]: type } };
  for (const namespace of searchedNamespaces(context, project)) {
    const secrets = (await cluster.live.list(Secret, { namespace, selector })).map(decoded);
    const lookup = {
      secrets: secrets.map(withoutCredentials),
      type,
      repoURL,
      isShared: namespace !== project,
    };
    const name = await (secrets.some(hasPattern)
      ? workers.offloadFor({ namespace: project, name: "" }, signal)(MATCH_SECRET, lookup)
      : MATCH_SECRET.run(lookup));
    const match = secrets.find((secret) => secret.name === name);
    if (match) return match;
  }
  return undefined;
}

function withoutCredentials({
  name,
  data: { repoURL = "", repoURLIsRegex = "" },
}: CredentialSecret): CredentialSecret {
  return { name, data: { repoURL, repoURLIsRegex } };
}

export function decoded({ metadata, data = {} }: Secret): CredentialSecret {
  const text = new TextDecoder();
  const values = Object.entries(data).map(
    ([key, value]) => [key, text.decode(Buffer.from(value, "base64"))] as const,
  );
  return {
    name: `${metadata.namespace}/${metadata.name}`,
    data: Object.fromEntries(values),
    scopes: metadata.annotations?.[KARGO.githubTokenScopes],
    allowsPush: metadata.annotations?.[ALLOW_PUSH] === "true",
  };
}

function passwordOf({ name, data }: CredentialSecret): Credential {
  // A value that was made from a file ends in a line break.
  const [username = "", password = ""] = [data.username, data.password].map((value) =>
    value?.replace(/(?<![\r\n])[\r\n]+$/, ""),
  );
  if (username === "") throw new TerminalError(`Secret ${name} has a password but no username`);
  if (/\p{Cc}/u.test(username + password))
    throw new TerminalError(
      `Secret ${name} has a line break or control character in its username or password`,
    );
  return { kind: "password", username, password };
}
