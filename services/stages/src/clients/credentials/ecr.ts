import { createHash } from "node:crypto";
import { AwsV4Signer } from "aws4fetch";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { TerminalError } from "../../model/terminal-error.ts";
import { callRegistry, MIB } from "../registries/http.ts";
import { jsonOf } from "../registries/json.ts";
import type { Credential } from "./credential.ts";

const ECR_REPOSITORY = /^(?:oci:\/\/)?\d{12}\.dkr\.ecr(?:-fips)?\.[a-z\d-]+\.amazonaws\.com(?:\.cn)?(?:\/|$)/;
const RENEW_EARLY_MS = 3_600_000;

const grant = z.object({
  authorizationData: z.tuple(
    [z.object({ authorizationToken: z.base64(), expiresAt: z.number() })],
    z.unknown(),
  ),
});
const errorReply = z.object({ __type: z.string().regex(/^[\w.#]{1,200}$/) });

const passwords = new LRUCache<string, Credential>({ max: 1000 });

/** Exchanges a Secret's decoded `aws…` keys for a registry password, which is kept until shortly before it expires. */
export async function ecrCredential(
  secretData: Readonly<Record<string, string | undefined>>,
  repoURL: string,
  signal: AbortSignal,
): Promise<Credential> {
  const region = required(secretData, "awsRegion");
  const accessKeyId = required(secretData, "awsAccessKeyID");
  const secretAccessKey = required(secretData, "awsSecretAccessKey");
  // The region becomes part of a host name, and the key's ID part of a header.
  if (!/^[a-z]+(?:-[a-z]+)+-\d+$/.test(region)) throw new TerminalError("awsRegion is not an AWS region");
  if (!/^\w+$/.test(accessKeyId)) throw new TerminalError("awsAccessKeyID is not an AWS access key ID");
  if (!ECR_REPOSITORY.test(repoURL))
    throw new TerminalError(`AWS keys work only for ECR, and ${repoURL} is not there`);

  const key = createHash("sha256").update(`${region} ${accessKeyId} ${secretAccessKey}`).digest("hex");
  const known = passwords.get(key);
  if (known !== undefined) return known;

  const body = "{}";
  const { url, headers } = await new AwsV4Signer({
    method: "POST",
    url: endpointIn(region),
    headers: {
      "content-type": "application/x-amz-json-1.1",
      "x-amz-target": "AmazonEC2ContainerRegistry_V20150921.GetAuthorizationToken",
    },
    body,
    service: "ecr",
    region,
    accessKeyId,
    secretAccessKey,
  }).sign();
  const reply = await callRegistry(url, {
    method: "POST",
    headers: Object.fromEntries(headers),
    body,
    maxBytes: MIB,
    signal,
  });

  const [granted] = grant.safeParse(jsonOf(reply)).data?.authorizationData ?? [];
  if (reply.status !== 200 || granted === undefined) {
    // AWS's own message can quote the request.
    const type = errorReply.safeParse(jsonOf(reply)).data?.["__type"] ?? "no token";
    throw new Error(`ECR in ${region} did not accept the AWS keys: ${reply.status}, ${type}`);
  }
  const [username = "", ...rest] = Buffer.from(granted.authorizationToken, "base64").toString().split(":");
  const credential = { kind: "password", username, password: rest.join(":") } as const;
  const ttl = Math.floor(granted.expiresAt * 1000 - Date.now() - RENEW_EARLY_MS);
  if (ttl > 0) passwords.set(key, credential, { ttl });
  return credential;
}

function required(secretData: Readonly<Record<string, string | undefined>>, key: string): string {
  const value = secretData[key]?.trim();
  if (!value) throw new TerminalError(`a Secret with AWS keys also needs ${key}`);
  return value;
}

function endpointIn(region: string): string {
  const domain = region.startsWith("cn-") ? "amazonaws.com.cn" : "amazonaws.com";
  return process.env["AWS_ENDPOINT_URL_ECR"] || `https://api.ecr.${region}.${domain}/`;
}
