import { STATUS_CODES } from "node:http";
import { basicAuthorization, type HttpReply } from "@slipway/http";
import { z } from "zod";
import type { Credential } from "../credentials/credential.ts";
import { jsonOf } from "./http.ts";

/** How one repository is read, for one discovery. */
export interface Access {
  readonly credential: Credential | undefined;
  readonly insecureSkipTLSVerify: boolean;
  readonly signal: AbortSignal;
}

export function loginHeaders(credential: Credential | undefined): { authorization?: string } {
  if (credential === undefined) return {};
  if (credential.kind !== "password") throw new Error("its Secret needs a username and a password");
  return { authorization: basicAuthorization(credential.username, credential.password) };
}

const registryErrors = z.object({ errors: z.array(z.object({ code: z.string().regex(/^[A-Z_]{1,40}$/) })) });

/** The error for an unexpected status. The server's message is left out, since it can quote the request. */
export function replyError(reply: HttpReply, { credential }: Access): Error {
  const { url, status } = reply;
  const code = registryErrors.safeParse(jsonOf(reply)).data?.errors[0]?.code;
  const answer = `${status} ${STATUS_CODES[status] ?? "Unknown"}${code && status !== 401 ? `, ${code}` : ""}`;
  if (status !== 401 && status !== 403) return new Error(`${url.host} answered ${answer}`);
  return new Error(
    credential === undefined
      ? `${url.host} wants credentials, and no Secret supplies them (${answer})`
      : `${url.host} refused the credentials (${answer})`,
  );
}
