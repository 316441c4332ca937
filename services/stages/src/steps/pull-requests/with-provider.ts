import { ApiError, UnreachableError } from "@slipway/kube";
import { z } from "zod";
import { HostUnavailable } from "../../clients/hosting/errors.ts";
import { repositoryAt } from "../../clients/hosting/repository.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import type { Outcome, StepContext } from "../step.ts";
import { chooseProvider } from "./choose-provider.ts";
import type { Provider } from "../../clients/hosting/provider.ts";

export const repositoryFields = {
  repoURL: z.string().min(1),
  provider: z.string().optional(),
  insecureSkipTLSVerify: z.boolean().default(false),
};

interface Config extends z.infer<z.ZodObject<typeof repositoryFields>> {
  readonly pollInterval?: number;
}

const RETRY_MS = 10_000;

/** Connects and acts. A retryable error leaves the step Running, so `act` must be safe to repeat. */
export async function withProvider(
  { repoURL, provider, insecureSkipTLSVerify: insecure, pollInterval = RETRY_MS }: Config,
  { findCredential, earlierOutput, offload, signal }: StepContext,
  act: (provider: Provider) => Promise<Outcome>,
): Promise<Outcome> {
  const repository = repositoryAt(repoURL);
  const connect = chooseProvider(provider, repository.hostname);
  if (typeof connect === "string") throw new TerminalError(connect);

  try {
    let credential = await findCredential("git", repoURL, signal);
    // The API does not accept an SSH key, but the same repository's HTTPS address may have a token.
    if (credential.kind !== "password" && !/^https?:/i.test(repoURL))
      credential = await findCredential("git", `${repository.origin}/${repository.path}`, signal);
    const token = credential.kind === "password" ? credential.password : undefined;
    return await act(await connect(repository, { token, credential, insecure, offload, signal }));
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
