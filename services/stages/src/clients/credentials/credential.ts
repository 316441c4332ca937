export type CredentialType = "git" | "helm" | "image";

/** Ready to use: a GitHub App's or ECR's keys have been exchanged for a password by now. */
export type Credential = (
  | { readonly kind: "password"; readonly username: string; readonly password: string }
  | { readonly kind: "ssh"; readonly privateKey: string; readonly knownHosts?: string | undefined }
) & {
  /** Set for a shared Secret, which may be used only for the repository that it was found for. */
  readonly isShared?: true;
};

/** Looks in one Project, then among the shared Secrets. Undefined means anonymous. */
export type FindCredential = (
  type: CredentialType,
  repoURL: string,
  signal: AbortSignal,
) => Promise<Credential | undefined>;
