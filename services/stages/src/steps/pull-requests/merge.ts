import { z } from "zod";
import { HostRejection } from "../../clients/hosting/errors.ts";
import { allowingForLag } from "../../clients/hosting/lag.ts";
import { CHECKING } from "../../clients/hosting/obstacle.ts";
import { type InspectedPullRequest, MERGE_METHODS, type Provider } from "../../clients/hosting/provider.ts";
import { duration } from "../duration.ts";
import { defineStep, type Outcome } from "../step.ts";
import { unsupportedProvider } from "./choose-provider.ts";
import { finalOutcome, outputOf } from "./outcome.ts";
import { repositoryFields, withProvider } from "./with-provider.ts";

const config = z.strictObject({
  ...repositoryFields,
  prNumber: z.int().positive(),
  mergeMethod: z.enum([...new Set(Object.values(MERGE_METHODS).flat())]).optional(),
  wait: z.boolean().default(false),
  pollInterval: duration.prefault("10s"),
});
type Config = z.infer<typeof config>;

const BUSY_POLL_MS = 3000;

/** A failure that may be only the host's lag. */
class DoubtfulFailure extends Error {
  readonly outcome: Outcome;

  constructor(outcome: Outcome) {
    super(outcome.message);
    this.outcome = outcome;
  }
}

export const gitMergePr = defineStep({
  config,
  unsupported: unsupportedProvider,
  run: (config, context) =>
    withProvider(config, context, (provider) => merge(provider, config, context.signal)),
});

async function merge(provider: Provider, config: Config, signal: AbortSignal): Promise<Outcome> {
  const { mergeMethods } = provider;
  if (config.mergeMethod && !mergeMethods.includes(config.mergeMethod))
    return { status: "Failed", message: `this provider's mergeMethod is ${mergeMethods.join(" or ")}` };

  const attempt = async (): Promise<Outcome> => {
    const pull = await mergeIfReady(provider, config);
    const outcome = finalOutcome(pull) ?? outcomeWhileOpen(pull, config);
    if (pull.state === "open" && pull.obstacle?.mayBeLag && outcome.status === "Failed")
      throw new DoubtfulFailure(outcome);
    return outcome;
  };
  try {
    return await allowingForLag(attempt, (error) => error instanceof DoubtfulFailure, signal);
  } catch (error) {
    if (error instanceof DoubtfulFailure) return error.outcome;
    if (error instanceof HostRejection) return { status: "Failed", message: error.message };
    throw error;
  }
}

/** Resolves with the pull request as it is afterwards. */
async function mergeIfReady(
  provider: Provider,
  { prNumber, mergeMethod }: Config,
): Promise<InspectedPullRequest> {
  const before = await provider.inspect(prNumber);
  if (before.state !== "open" || before.obstacle) return before;

  const refusal = await provider.merge(before, mergeMethod);
  // Somebody else may have merged it or pushed to it, in which case the refusal is out of date.
  const after = await provider.inspect(prNumber);
  return after.obstacle || after.head !== before.head ? after : { ...after, obstacle: refusal };
}

function outcomeWhileOpen(pull: InspectedPullRequest, { wait, pollInterval }: Config): Outcome {
  const { kind, reason } = pull.obstacle ?? CHECKING;
  const output = outputOf(pull);
  if (kind === "busy") {
    const message = `waiting to hear whether ${pull.url} can be merged: ${reason}`;
    return { status: "Running", message, output, pollMs: Math.min(pollInterval, BUSY_POLL_MS) };
  }
  const message = `${pull.url} cannot be merged: ${reason}`;
  return wait && kind === "blocked"
    ? { status: "Running", message, output, pollMs: pollInterval }
    : { status: "Failed", message, output };
}
