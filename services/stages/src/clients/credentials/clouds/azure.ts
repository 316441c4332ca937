import { WorkloadIdentityCredential } from "@azure/identity";
import { abortable, messageOf } from "@slipway/async";
import { send } from "@slipway/http";
import { z } from "zod";
import { mayBeRefusal } from "../credential.ts";
import { MIB } from "../../registries/http.ts";
import { jsonOf } from "../../registries/json.ts";
import { denial, type Grant } from "./grants.ts";

/** A token for this scope is of no use to Azure's other services. */
const SCOPE = "https://containerregistry.azure.net/.default";
/** It tells the registry that the password is a refresh token. */
const USERNAME = "00000000-0000-0000-0000-000000000000";

const exchanged = z.object({ refresh_token: z.string().min(1) });
const claims = z.object({ exp: z.number() });

/** Logs in as a managed identity that is federated with the service's ServiceAccount. */
export async function grantForClient(clientId: string, host: string, signal: AbortSignal): Promise<Grant> {
  const source = `the Azure identity ${clientId}`;
  try {
    if (!process.env["AZURE_FEDERATED_TOKEN_FILE"])
      throw new Error("the stages service's pod has no Azure Workload Identity");
    const identity = new WorkloadIdentityCredential({ clientId });
    const { token } = await abortable(identity.getToken(SCOPE, { abortSignal: signal }), signal);
    const reply = await send(
      {
        method: "POST",
        url: `https://${host}/oauth2/exchange`,
        headers: { "content-type": "application/x-www-form-urlencoded" },
        body: new URLSearchParams({
          grant_type: "access_token",
          service: host,
          access_token: token,
        }).toString(),
        refuseRedirects: true,
      },
      { maxBytes: MIB, insecure: false, signal },
    );
    if (mayBeRefusal(reply.status)) return denial(`${host} denied ${source} (${reply.status})`);
    const password = exchanged.safeParse(jsonOf(reply)).data?.refresh_token;
    if (!reply.ok || password === undefined) throw new Error(`it answered ${reply.status}, with no token`);
    return {
      credential: { kind: "password", username: USERNAME, password, source },
      expiresAt: expiryOf(password),
    };
  } catch (error) {
    // oxlint-disable-next-line preserve-caught-error -- The cause can hold the request, and so a token.
    throw new Error(`cannot log in to ${host} as ${source}: ${messageOf(error)}`);
  }
}

/** The reply does not say when its token expires, but the token is a JWT. */
function expiryOf(token: string): number {
  const bytes = Buffer.from(token.split(".")[1] ?? "", "base64url");
  return (claims.safeParse(jsonOf({ bytes })).data?.exp ?? 0) * 1000;
}
