import { abortable, messageOf } from "@slipway/async";
import { Compute, gaxios, gcpMetadata, Impersonated, JWT, type OAuth2Client } from "google-auth-library";
import type { ServiceAccountKey } from "./google-key.ts";
import { denial, type Grant } from "./grants.ts";

interface Account {
  readonly name: string;
  /** By default, the cluster's. */
  readonly gcpProject: string | undefined;
  /** Whether the service's own account may stand in. */
  readonly mayUseOwn: boolean;
}

const SCOPES = ["https://www.googleapis.com/auth/cloud-platform"];
const MAX_NAME_LENGTH = 30;

export function grantForKey({ email, privateKey }: ServiceAccountKey, signal: AbortSignal): Promise<Grant> {
  const client = new JWT({ email, key: privateKey, scopes: SCOPES, transporterOptions: { signal } });
  return login(client, `the key of ${email}`, signal).catch(
    failure(`Google did not accept the key of ${email}`),
  );
}

/** Application Default Credentials are not used, because they can be a file or a user's login. */
export async function grantForAccount(
  { name, gcpProject, mayUseOwn }: Account,
  signal: AbortSignal,
): Promise<Grant> {
  const noIdentity = failure(
    `cannot use the Google service account ${name}, because the stages service has no identity of its own`,
  );
  const sourceClient = new Compute({ transporterOptions: { signal } });
  const own = await login(sourceClient, "the stages service's own Google account", signal).catch(noIdentity);
  const project =
    gcpProject ?? (await abortable(gcpMetadata.project<string>("project-id"), signal).catch(noIdentity));
  const email = `${name}@${project}.iam.gserviceaccount.com`;
  const account = `the Google service account ${email}`;
  const without = (reason: string): Grant => (mayUseOwn ? own : denial(reason));

  if (name.length > MAX_NAME_LENGTH)
    return without(`${account} cannot exist: its name is longer than ${MAX_NAME_LENGTH} characters`);
  try {
    return await login(
      new Impersonated({ sourceClient, targetPrincipal: email, targetScopes: SCOPES }),
      account,
      signal,
    );
  } catch (error) {
    const isDenied = error instanceof gaxios.GaxiosError && (error.status === 403 || error.status === 404);
    return isDenied
      ? without(`${account} was denied (${error.message})`)
      : failure(`cannot use ${account}`)(error);
  }
}

async function login(client: OAuth2Client, source: string, signal: AbortSignal): Promise<Grant> {
  const { token } = await abortable(client.getAccessToken(), signal);
  if (!token) throw new Error("the reply has no token");
  return {
    credential: { kind: "password", username: "oauth2accesstoken", password: token, source },
    expiresAt: client.credentials.expiry_date ?? 0,
  };
}

/** The cause is left out, because it holds the request. */
function failure(what: string): (error: unknown) => never {
  return (error) => {
    throw new Error(`${what}: ${messageOf(error)}`);
  };
}
