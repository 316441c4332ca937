import { z } from "zod";
import type { Provider } from "../../clients/hosting/provider.ts";
import { repositoryAt } from "../../clients/hosting/repository.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import { hostAccess, outlastingOutages } from "../git/host-access.ts";
import type { Outcome, StepContext } from "../step.ts";
import { chooseProvider } from "./choose-provider.ts";

export const repositoryFields = {
  repoURL: z.string().min(1),
  provider: z.string().optional(),
  insecureSkipTLSVerify: z.boolean().default(false),
};

interface Config extends z.infer<z.ZodObject<typeof repositoryFields>> {
  readonly pollInterval?: number;
}

/** Connects and acts. A retryable error leaves the step Running, so `act` must be safe to repeat. */
export async function withProvider(
  { repoURL, provider, insecureSkipTLSVerify, pollInterval }: Config,
  context: StepContext,
  act: (provider: Provider) => Promise<Outcome>,
): Promise<Outcome> {
  const repository = repositoryAt(repoURL);
  const connect = chooseProvider(provider, repository.hostname);
  if (typeof connect === "string") throw new TerminalError(connect);

  const connectAndAct = async (): Promise<Outcome> =>
    act(await connect(repository, await hostAccess(repoURL, insecureSkipTLSVerify, context)));
  return outlastingOutages(context, connectAndAct, pollInterval);
}
