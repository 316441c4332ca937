export const ALLOW_PUSH = "slipway/allow-push";

export type CredentialType = "git" | "helm" | "image";

/** Ready to use: a GitHub App's or a cloud's keys have been exchanged for a password by now. */
export type Credential =
  | ((
      | { readonly kind: "password"; readonly username: string; readonly password: string }
      | { readonly kind: "ssh"; readonly privateKey: string; readonly knownHosts?: string | undefined }
    ) & {
      /** Where it came from, such as `Secret shop/git`. */
      readonly source?: string;
      /** Set for a shared Secret, which may be used only for the repository that it was found for. */
      readonly isShared?: true;
      /** Set for a shared Secret without `ALLOW_PUSH`. With it, one Project could overwrite another's images. */
      readonly isPullOnly?: true;
      /** Set for the operator's workload identity, which a Project may not send to an unverified server. */
      readonly needsVerifiedTls?: true;
    })
  | {
      /** Access is anonymous. */
      readonly kind: "none";
      readonly reason: string;
      readonly isShared?: never;
    };

/** Looks in one Project, then among the shared Secrets, and then for a workload identity. */
export type FindCredential = (
  type: CredentialType,
  repoURL: string,
  signal: AbortSignal,
) => Promise<Credential>;

/** Ends the message of a server's refusal with the credential that was used, or with why there was none. */
export function withCredentialHint(message: string, credential: Credential | undefined): string {
  const hint =
    credential?.kind === "none"
      ? `no credential was sent, because ${credential.reason}`
      : credential?.source && `the credential came from ${credential.source}`;
  return hint ? `${message.trimEnd().replace(/\.$/, "")}; ${hint}` : message;
}

/** Hosts answer 404 for a private repository, so that its name stays secret. */
export function mayBeRefusal(status: number): boolean {
  return status === 401 || status === 403 || status === 404;
}
