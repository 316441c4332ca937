import { hash } from "node:crypto";
import {
  type HttpReply,
  type HttpRequest,
  isRetryableStatus,
  SecretMasker,
  send,
  SendError,
} from "@slipway/http";
import type { Offload } from "@slipway/workers/task";
import { type Credential, mayBeRefusal, withCredentialHint } from "../credentials/credential.ts";
import { HostRejection, HostUnavailable } from "./errors.ts";
import { RateLimits } from "./rate-limit.ts";
import { TRIM_REPLY } from "./trim-reply.ts";

export interface Access {
  /** Undefined is anonymous. */
  readonly token: string | undefined;
  /** Where the token came from, or why there is none. A refusal says so. */
  readonly credential?: Credential;
  /** Whose rate limit applies, for a token that changes from call to call. */
  readonly account?: string;
  /** Accept any server certificate. */
  readonly insecure?: boolean;
  /** 32 MiB by default. */
  readonly maxBytes?: number;
  /** With it, a large reply is trimmed in a worker before the caller parses it. */
  readonly offload?: Offload;
  readonly signal: AbortSignal;
}

export interface HostApi extends Access {
  readonly name: "GitHub" | "GitLab" | "Gitea" | "Azure DevOps" | "Bitbucket";
  readonly baseUrl: string;
  /** How the token is sent. `Bearer` by default. */
  readonly scheme?: "Bearer" | "Basic";
}

const TIMEOUT_MS = 30_000;
const MAX_BYTES = 32 * 2 ** 20;
const SMALL_REPLY_BYTES = 256 * 1024;
const MAX_REJECTION_BYTES = 16_384;
const MAX_DETAIL = 2000;

const rateLimits = new RateLimits();

/** One call to a git host's API. The token is added here, and only for that API's origin. */
export async function callApi(api: HostApi, request: HttpRequest): Promise<HttpReply> {
  const { name, insecure = false, maxBytes = MAX_BYTES, offload, signal } = api;
  const token = api.token?.trim();
  const { origin, pathname } = new URL(request.url);
  if (origin !== new URL(api.baseUrl).origin) throw new Error(`${name} linked to another host, ${origin}`);

  const caller = hash("sha256", `${origin} ${api.account ?? token}`);
  throwIfLimited(name, caller);
  const { scheme = "Bearer" } = api;
  const login = scheme === "Basic" ? Buffer.from(`${usernameOf(api)}:${token}`).toString("base64") : token;
  const headers = { ...request.headers, ...(token && { authorization: `${scheme} ${login}` }) };
  const reply = await send(
    { ...request, headers },
    { timeoutMs: TIMEOUT_MS, maxBytes, insecure, signal },
  ).catch((error: unknown) => {
    signal.throwIfAborted();
    if (!(error instanceof SendError)) throw error;
    const message = `no answer from ${name} at ${origin}: ${error.message}`;
    throw error.isRetryable ? new HostUnavailable(message) : new Error(message);
  });
  rateLimits.record(caller, reply, Date.now());

  const call = `${request.method} ${pathname}`;
  if (reply.method !== request.method)
    throw new Error(`${name} redirected ${call}: has the repository moved?`);
  if (reply.status < 400) return offload ? trimmed(reply, offload) : reply;
  throwIfLimited(name, caller);
  if (isRetryableStatus(reply.status))
    throw new HostUnavailable(`${name} answered ${reply.status} to ${call}`);

  const detail = new SecretMasker(token && [token, login]).mask(detailOf(reply));
  const message = `${name} answered ${reply.status} to ${call}: ${detail}`;
  const credential = mayBeRefusal(reply.status) ? api.credential : undefined;
  throw new HostRejection(withCredentialHint(message, credential), reply.status, detail);
}

export function usernameOf({ credential }: Access): string {
  return credential?.kind === "password" ? credential.username : "";
}

async function trimmed(reply: HttpReply, offload: Offload): Promise<HttpReply> {
  const { status, ok, headers, url, method, bytes } = reply;
  if (bytes.length <= SMALL_REPLY_BYTES) return reply;
  const body = await offload(TRIM_REPLY, bytes);
  return { status, ok, headers, url, method, body, bytes: Buffer.from(body) };
}

function throwIfLimited(name: string, caller: string): void {
  const waitMs = rateLimits.waitOf(caller, Date.now());
  if (waitMs > 0) throw new HostUnavailable(`${name}'s rate limit is reached`, waitMs);
}

/** It is never cut, because it can quote the request, whose secrets only the caller knows. */
function detailOf(reply: HttpReply): string {
  const detail = reply.bytes.length <= MAX_REJECTION_BYTES && explanationIn(reply.body);
  return detail !== false && detail.length <= MAX_DETAIL ? detail : "its explanation is too long to quote";
}

/** The hosts put error details in strings, lists or objects, under a few keys. */
function explanationIn(body: string): string {
  try {
    const { message, error, errors, typeKey } = JSON.parse(body) as Record<string, unknown>;
    const parts = [message, error, errors, typeKey]
      .flat()
      .filter((part) => part !== undefined && part !== null);
    const texts = parts.map((part) => (Object(part) as { message?: unknown }).message ?? part);
    return texts.map((text) => (typeof text === "string" ? text : JSON.stringify(text))).join("; ");
  } catch {
    return "the reply is not JSON";
  }
}
