import { STATUS_CODES } from "node:http";
import { basicAuthorization, type HttpReply, type SecretMasker } from "@slipway/http";
import type { Offload } from "@slipway/workers/task";
import { z } from "zod";
import { type Credential, mayBeRefusal, withCredentialHint } from "../credentials/credential.ts";
import { jsonOf } from "./json.ts";

/** How one repository is read, for one discovery. */
export interface Access {
  readonly credential: Credential | undefined;
  readonly insecureSkipTLSVerify: boolean;
  readonly offload: Offload;
  /** Is told of each token that the registry grants. */
  readonly secrets?: Pick<SecretMasker, "add">;
  readonly signal: AbortSignal;
}

/** A reply up to this size is parsed in well under a millisecond, and so needs no worker. */
export const SMALL_REPLY_BYTES = 16_384;

export function loginHeaders({ credential, insecureSkipTLSVerify }: Access): { authorization?: string } {
  if (credential === undefined || credential.kind === "none") return {};
  if (credential.kind !== "password") throw new Error("its Secret needs a username and a password");
  if (credential.needsVerifiedTls && insecureSkipTLSVerify)
    throw new Error(`the login of ${credential.source} is not sent with insecureSkipTLSVerify`);
  return { authorization: basicAuthorization(credential.username, credential.password) };
}

const registryErrors = z.object({ errors: z.array(z.object({ code: z.string().regex(/^[A-Z_]{1,40}$/) })) });

/** The error for an unexpected status. The server's message is left out, since it can quote the request. */
export function replyError(reply: HttpReply, { credential }: Access): Error {
  const { url, status } = reply;
  const json = reply.bytes.length <= SMALL_REPLY_BYTES && jsonOf(reply);
  const code = registryErrors.safeParse(json).data?.errors[0]?.code;
  const answer = `${status} ${STATUS_CODES[status] ?? "Unknown"}${code && status !== 401 ? `, ${code}` : ""}`;
  const refusal = credential?.kind === "password" ? "refused the credentials" : "wants credentials";
  const message = `${url.host} ${status === 401 || status === 403 ? `${refusal} (${answer})` : `answered ${answer}`}`;
  return new Error(mayBeRefusal(status) ? withCredentialHint(message, credential) : message);
}
