import { STATUS_CODES } from "node:http";
import { z } from "zod";
import type { Credential } from "../credentials/credential.ts";
import { jsonOf, type Reply } from "./http.ts";

/** How one repository is read, for one discovery. */
export interface Access {
  readonly credential: Credential | undefined;
  readonly insecureSkipTLSVerify: boolean;
  readonly signal: AbortSignal;
}

export function basicAuthorization(credential: Credential | undefined): { authorization?: string } {
  if (credential === undefined) return {};
  if (credential.kind !== "password") throw new Error("its Secret needs a username and a password");
  const pair = Buffer.from(`${credential.username}:${credential.password}`);
  return { authorization: `Basic ${pair.toString("base64")}` };
}

const registryErrors = z.object({ errors: z.array(z.object({ code: z.string().regex(/^[A-Z_]{1,40}$/) })) });

/** Names the cause of an unwanted reply. The server's own words are left out, since they can quote the request. */
export function refusal(reply: Reply, { credential }: Access): Error {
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
