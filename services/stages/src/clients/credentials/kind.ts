import type { CredentialType } from "./credential.ts";
import type { CredentialSecret } from "./match.ts";

export type CredentialKind = "password" | "ssh" | "githubApp" | "ecr" | "google";

const KINDS: readonly {
  readonly kind: CredentialKind;
  /** Any one of these marks a Secret as being of this kind. */
  readonly keys: readonly string[];
  readonly serves: readonly (CredentialType | "ssh")[];
}[] = [
  { kind: "ssh", keys: ["sshPrivateKey"], serves: ["ssh"] },
  { kind: "password", keys: ["password"], serves: ["git", "helm", "image"] },
  { kind: "githubApp", keys: ["githubAppPrivateKey", "githubAppClientID", "githubAppID"], serves: ["git"] },
  { kind: "ecr", keys: ["awsAccessKeyID", "awsSecretAccessKey"], serves: ["helm", "image"] },
  { kind: "google", keys: ["gcpServiceAccountKey"], serves: ["helm", "image"] },
];

/** Which of a Secret's keys can be used for this repository, or why none can. */
export function kindOf(
  { name, data }: CredentialSecret,
  type: CredentialType,
  repoURL: string,
): { readonly kind: CredentialKind } | { readonly error: string } {
  const use = type === "git" && !/^\s*https?:\/\//i.test(repoURL) ? "ssh" : type;
  const usable = KINDS.filter(({ serves }) => serves.includes(use));
  const kind = usable.find(({ keys }) => keys.some((key) => data[key]?.trim()))?.kind;
  if (kind) return { kind };

  const held = Object.keys(data).filter((key) => data[key]?.trim() && !key.startsWith("repoURL"));
  const wanted = usable.map(({ keys }) => keys[0]).join(" or ");
  const has = held.length > 0 ? `${held.sort().join(", ")}, which is not supported` : "no credential";
  return { error: `Secret ${name} holds ${has} for this repository; it needs ${wanted}` };
}
