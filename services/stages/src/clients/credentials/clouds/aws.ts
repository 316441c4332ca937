import { Readable } from "node:stream";
import { ECRClient, GetAuthorizationTokenCommand } from "@aws-sdk/client-ecr";
import { AssumeRoleCommand, GetCallerIdentityCommand, STSClient } from "@aws-sdk/client-sts";
import { fromHttp, fromTokenFile } from "@aws-sdk/credential-providers";
import { abortable, messageOf } from "@slipway/async";
import { z } from "zod";
import { callRegistry, MIB } from "../../registries/http.ts";
import { denial, type Grant } from "./grants.ts";
import type { EcrRegistry } from "./registries.ts";

interface Keys {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
}

interface Role {
  readonly name: string;
  readonly registry: EcrRegistry;
  /** Whether the service's own role may stand in. */
  readonly mayUseOwn: boolean;
}

/** A trust policy that was written for Kargo may require this name. */
const SESSION_NAME = "kargo-controller";

export function grantForKeys(keys: Keys, region: string, signal: AbortSignal): Promise<Grant> {
  return ecrLogin(keys, region, "the AWS keys", signal).catch(
    failure(`ECR in ${region} did not accept the AWS keys`),
  );
}

/** Tries the role in the registry's account, and then in the service's own. Only a denial leads on to the next. */
export async function grantForRole({ name, registry, mayUseOwn }: Role, signal: AbortSignal): Promise<Grant> {
  const { account, region } = registry;
  const arnIn = (owner: string): string => `arn:${partitionOf(region)}:iam::${owner}:role/${name}`;
  const config = clientConfig(process.env["AWS_REGION"] || region, signal);
  const noIdentity = failure(
    `cannot use the AWS role ${arnIn(account)}, because the stages service has no role of its own`,
  );
  const own = await ownKeys(config, signal).catch(noIdentity);
  const sts = new STSClient({ ...config, credentials: own });

  const denied: string[] = [];
  async function attempt(arn: string, keys: () => Promise<Keys>): Promise<Grant | undefined> {
    try {
      return await ecrLogin(await keys(), region, `the AWS role ${arn}`, signal);
    } catch (error) {
      if (!isDenial(error)) return failure(`cannot log in to ECR as the AWS role ${arn}`)(error);
      denied.push(`${arn} (${describe(error)})`);
      return undefined;
    }
  }
  const assuming = (arn: string): Promise<Grant | undefined> => attempt(arn, () => assume(sts, arn, name));

  const inRegistrysAccount = await assuming(arnIn(account));
  if (inRegistrysAccount) return inRegistrysAccount;
  const { Account = account, Arn = "" } = await sts.send(new GetCallerIdentityCommand()).catch(noIdentity);
  const inOwnAccount = Account === account ? undefined : await assuming(arnIn(Account));
  const grant = inOwnAccount ?? (mayUseOwn ? await attempt(Arn, () => Promise.resolve(own)) : undefined);
  return grant ?? denial(`AWS denied the role ${denied.join(" and ")}`);
}

/** The SDK's default chain is not used, because it ends at the node's role. */
async function ownKeys(config: ClientConfig, signal: AbortSignal): Promise<Keys> {
  if (process.env["AWS_WEB_IDENTITY_TOKEN_FILE"]) return fromTokenFile({ clientConfig: config })();
  if (process.env["AWS_CONTAINER_CREDENTIALS_FULL_URI"]) return abortable(fromHttp({})(), signal);
  throw new Error("its pod has neither EKS Pod Identity nor IRSA");
}

async function assume(sts: STSClient, RoleArn: string, ExternalId: string): Promise<Keys> {
  const { Credentials } = await sts.send(
    new AssumeRoleCommand({ RoleArn, ExternalId, RoleSessionName: SESSION_NAME }),
  );
  const { AccessKeyId = "", SecretAccessKey = "", SessionToken = "" } = Credentials ?? {};
  return { accessKeyId: AccessKeyId, secretAccessKey: SecretAccessKey, sessionToken: SessionToken };
}

async function ecrLogin(
  credentials: Keys,
  region: string,
  source: string,
  signal: AbortSignal,
): Promise<Grant> {
  const ecr = new ECRClient({ ...clientConfig(region, signal), credentials });
  const { authorizationData } = await ecr.send(new GetAuthorizationTokenCommand());
  const { authorizationToken, expiresAt } = authorizationData?.[0] ?? {};
  if (!authorizationToken) throw new Error("the reply has no token");
  const [username = "", ...rest] = Buffer.from(authorizationToken, "base64").toString().split(":");
  return {
    credential: { kind: "password", username, password: rest.join(":"), source },
    expiresAt: expiresAt?.getTime() ?? 0,
  };
}

function partitionOf(region: string): string {
  if (region.startsWith("cn-")) return "aws-cn";
  return region.startsWith("us-gov-") ? "aws-us-gov" : "aws";
}

interface SdkRequest {
  readonly protocol: string;
  readonly hostname: string;
  readonly port?: number;
  readonly path: string;
  readonly headers: Record<string, string>;
  readonly body: string | Uint8Array;
}

interface ClientConfig {
  readonly region: string;
  readonly requestHandler: { handle(request: SdkRequest): Promise<{ response: object }> };
}

/** The SDK's own HTTP client ignores HTTPS_PROXY. Every call that is made here is a POST. */
function clientConfig(region: string, signal: AbortSignal): ClientConfig {
  async function handle({
    protocol,
    hostname,
    port,
    path,
    headers,
    body,
  }: SdkRequest): Promise<{ response: object }> {
    const url = new URL(`${protocol}//${hostname}${port ? `:${port}` : ""}${path}`);
    const request = {
      method: "POST",
      headers,
      body: typeof body === "string" ? body : new TextDecoder().decode(body),
      maxBytes: MIB,
      signal,
    } as const;
    const reply = await callRegistry(url, request);
    return {
      response: { statusCode: reply.status, headers: reply.headers, body: Readable.from([reply.bytes]) },
    };
  }
  return { region, requestHandler: { handle } };
}

const awsError = z.object({ name: z.string(), $metadata: z.object({ httpStatusCode: z.number() }) });

/** STS gives the same answer for a role that does not exist as for one that does not trust the caller. */
function isDenial(error: unknown): boolean {
  return ["AccessDenied", "AccessDeniedException"].includes(awsError.safeParse(error).data?.name ?? "");
}

/** AWS's own message is left out, because it can quote the request and its session token. */
function describe(error: unknown): string {
  const { data } = awsError.safeParse(error);
  return data ? `${data.$metadata.httpStatusCode}, ${data.name}` : messageOf(error);
}

function failure(what: string): (error: unknown) => never {
  return (error) => {
    throw new Error(`${what}: ${describe(error)}`);
  };
}
