import { ApiError, UnreachableError } from "@slipway/kube";
import type { Access } from "../../clients/hosting/api.ts";
import { HostUnavailable } from "../../clients/hosting/errors.ts";
import { repositoryAt } from "../../clients/hosting/repository.ts";
import type { Outcome, StepContext } from "../step.ts";

const RETRY_MS = 10_000;

/** For a step that waits only for its host to recover. A rate limit can take an hour to lift. */
export const OUTAGE_TIMEOUT_MS = 2 * 3_600_000;

/** What a step needs to call the API of a repository's host. */
export async function hostAccess(
  repoURL: string,
  insecure: boolean,
  { findCredential, offload, signal }: StepContext,
): Promise<Access> {
  const { origin, path } = repositoryAt(repoURL);
  let credential = await findCredential("git", repoURL, signal);
  // The API does not accept an SSH key, but the same repository's HTTPS address may have a token.
  if (credential.kind !== "password" && !/^https?:/i.test(repoURL))
    credential = await findCredential("git", `${origin}/${path}`, signal);
  const token = credential.kind === "password" ? credential.password : undefined;
  return { token, credential, insecure, offload, signal };
}

/** A retryable error leaves the step Running, so `act` must be safe to repeat. */
export async function outlastingOutages(
  { earlierOutput, signal }: StepContext,
  act: () => Promise<Outcome>,
  pollInterval = RETRY_MS,
): Promise<Outcome> {
  try {
    return await act();
  } catch (error) {
    const retryable = retryableCause(error);
    if (retryable === undefined || signal.aborted) throw error;
    return {
      status: "Running",
      message: `${retryable.message}; trying again`,
      pollMs: Math.max(pollInterval, retryable instanceof HostUnavailable ? retryable.waitMs : 0),
      ...(earlierOutput && { output: earlierOutput }),
    };
  }
}

/** Looks through causes too: finding a credential asks Kubernetes, and for a GitHub App the host. */
function retryableCause(error: unknown): Error | undefined {
  if (error instanceof HostUnavailable || error instanceof UnreachableError) return error;
  if (error instanceof ApiError && (error.status >= 500 || error.status === 429)) return error;
  return error instanceof Error ? retryableCause(error.cause) : undefined;
}
