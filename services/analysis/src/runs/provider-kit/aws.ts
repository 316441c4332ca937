import type { fromNodeProviderChain } from "@aws-sdk/credential-providers";
import { abortable, messageOf } from "@slipway/async";
import { AwsV4Signer } from "aws4fetch";
import { LRUCache } from "lru-cache";
import type { Send } from "./http.ts";
import type { ProviderContext } from "./provider.ts";

interface Signing {
  readonly service: string;
  readonly region?: string | undefined;
  readonly profile?: string | undefined;
  readonly roleArn?: string | undefined;
}

type Credentials = Awaited<ReturnType<ReturnType<typeof fromNodeProviderChain>>>;

const FETCH_TIMEOUT_MS = 10_000;
const RENEW_BEFORE_MS = 5 * 60_000;

const WORKSPACE_ORIGIN =
  /^https:\/\/(vpce-[a-z0-9-]+\.)?aps-workspaces(-fips)?\.[a-z]+(-[a-z]+)+-\d+\.((vpce\.)?amazonaws\.com(\.cn)?|api\.aws)$/;

const credentialCache = new LRUCache<string, Credentials>({ max: 100, ttl: 15 * 60_000 });

export function regionOf(given: string | undefined, env: ProviderContext["env"]): string {
  const region = given || env["AWS_REGION"] || env["AWS_DEFAULT_REGION"];
  if (!region) throw new Error("no AWS region: set AWS_REGION for the analysis service");
  // It becomes part of a host's name.
  if (!/^[a-z0-9-]+$/.test(region)) throw new Error(`"${region}" is not an AWS region`);
  return region;
}

/** A signed request carries this service's session token, so it may go only to an AWS workspace or the operator's endpoint. */
export function isWorkspace({ origin }: URL, env: ProviderContext["env"]): boolean {
  const override = env["AWS_ENDPOINT_URL_AMP"] || env["AWS_ENDPOINT_URL"];
  return WORKSPACE_ORIGIN.test(origin) || origin === URL.parse(override ?? "")?.origin;
}

/** Sends with the signature of this service's own AWS identity, as the SDKs' default chain finds it. */
export function signed(
  send: Send,
  signing: Signing,
  { env, markSecret }: Pick<ProviderContext, "env" | "markSecret">,
): Send {
  return async (request) => {
    const region = regionOf(signing.region, env);
    const { accessKeyId, secretAccessKey, sessionToken } = await credentialsFor({ ...signing, region });
    const { headers } = await new AwsV4Signer({
      method: request.method,
      url: request.url,
      headers: request.headers as Record<string, string>,
      body: request.body ?? null,
      service: signing.service,
      region,
      accessKeyId: markSecret(accessKeyId),
      secretAccessKey,
      ...(sessionToken && { sessionToken: markSecret(sessionToken) }),
    }).sign();
    return send({ ...request, headers: Object.fromEntries(headers), refuseRedirects: true });
  };
}

async function credentialsFor({
  region,
  profile,
  roleArn,
}: Signing & { region: string }): Promise<Credentials> {
  const key = JSON.stringify([region, profile, roleArn]);
  const cached = credentialCache.get(key);
  if (cached && (cached.expiration?.getTime() ?? Infinity) - Date.now() > RENEW_BEFORE_MS) return cached;

  // The SDK is slow to load, and most installations never need it.
  const sdk = await import("@aws-sdk/credential-providers");
  const clientConfig = { region };
  const own = sdk.fromNodeProviderChain({ clientConfig, ...(profile && { profile }) });
  const fetch = roleArn
    ? sdk.fromTemporaryCredentials({
        masterCredentials: own,
        clientConfig,
        params: { RoleArn: roleArn, RoleSessionName: "slipway" },
      })
    : own;
  const credentials = await abortable(fetch(), AbortSignal.timeout(FETCH_TIMEOUT_MS)).catch(
    (cause: unknown) => {
      throw new Error(`cannot get AWS credentials: ${messageOf(cause)}`, { cause });
    },
  );
  credentialCache.set(key, credentials);
  return credentials;
}
