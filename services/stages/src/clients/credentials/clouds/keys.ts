// A cloud's keys in a Secret. Its library is slow to load, so that happens on first use.
import { TerminalError } from "../../../model/terminal-error.ts";
import type { Credential } from "../credential.ts";
import type { SecretData } from "../match.ts";
import { parseServiceAccountKey } from "./google-key.ts";
import { Grants } from "./grants.ts";
import { cloudRegistryOf, isAwsRegion } from "./registries.ts";

const grants = new Grants();

export async function awsKeysCredential(
  data: SecretData,
  repoURL: string,
  signal: AbortSignal,
): Promise<Credential> {
  const region = required(data, "awsRegion");
  const accessKeyId = required(data, "awsAccessKeyID");
  const secretAccessKey = required(data, "awsSecretAccessKey");
  // The region becomes part of a host name, and the key's ID part of a header.
  if (!isAwsRegion(region)) throw new TerminalError("awsRegion is not an AWS region");
  if (!/^\w+$/.test(accessKeyId)) throw new TerminalError("awsAccessKeyID is not an AWS access key ID");
  if (cloudRegistryOf(repoURL)?.cloud !== "aws")
    throw new TerminalError(`AWS keys work only for ECR, and ${repoURL} is not there`);

  return grants.get(
    ["aws", region, accessKeyId, secretAccessKey],
    async (deadline) =>
      (await import("./aws.ts")).grantForKeys({ accessKeyId, secretAccessKey }, region, deadline),
    signal,
  );
}

export async function googleKeyCredential(
  data: SecretData,
  repoURL: string,
  signal: AbortSignal,
): Promise<Credential> {
  const key = parseServiceAccountKey(data.gcpServiceAccountKey ?? "");
  if (cloudRegistryOf(repoURL)?.cloud !== "gcp")
    throw new TerminalError(
      `a Google key works only for Artifact Registry and gcr.io, and ${repoURL} is not there`,
    );

  return grants.get(
    ["gcp", key.email, key.privateKey],
    async (deadline) => (await import("./google.ts")).grantForKey(key, deadline),
    signal,
  );
}

function required(data: SecretData, key: string): string {
  const value = data[key]?.trim();
  if (!value) throw new TerminalError(`AWS keys also need ${key}`);
  return value;
}
