import { z } from "zod";
import { HostRejection, isRejection } from "../../clients/hosting/errors.ts";
import { duration } from "../duration.ts";
import { defineStep, type Outcome } from "../step.ts";
import { unsupportedProvider } from "./choose-provider.ts";
import { finalOutcome, outputOf } from "./outcome.ts";
import { type InspectedPullRequest, MERGE_METHODS, type Provider } from "../../clients/hosting/provider.ts";
import { repositoryFields, withProvider } from "./with-provider.ts";

const config = z.strictObject({
  ...repositoryFields,
  prNumber: z.int().positive(),
  mergeMethod: z.enum(MERGE_METHODS).default("merge"),
  wait: z.boolean().default(false),
  pollInterval: duration.prefault("10s"),
});
type Config = z.infer<typeof config>;

/** The statuses with which the hosts say that a pull request cannot be merged yet. */
const NOT_MERGEABLE = [405, 406, 409, 422];
const CHECKING_POLL_MS = 3000;

export const gitMergePr = defineStep({
  config,
  unsupported: unsupportedProvider,
  run: (config, context) =>
    withProvider(config, context, (provider) => merge(provider, config).catch(failedIfRejected)),
});

async function merge(provider: Provider, config: Config): Promise<Outcome> {
  const { prNumber, mergeMethod } = config;
  if (!provider.mergeMethods.includes(mergeMethod))
    return {
      status: "Failed",
      message: `this provider's mergeMethod is ${provider.mergeMethods.join(" or ")}`,
    };

  const before = await provider.inspect(prNumber);
  if (before.state !== "open" || before.checking || before.blockedReason) return outcomeOf(before, config);

  const rejection = await provider.merge(before, mergeMethod).catch((error: unknown) => {
    if (isRejection(error, ...NOT_MERGEABLE)) return error.message;
    throw error;
  });
  // Somebody else may have merged it, or pushed to it, in which case the rejection is out of date.
  const after = await provider.inspect(prNumber);
  const isStillRejected = rejection !== undefined && !after.checking && after.head === before.head;
  return outcomeOf(isStillRejected ? { ...after, blockedReason: rejection } : after, config);
}

function failedIfRejected(error: unknown): Outcome {
  if (error instanceof HostRejection) return { status: "Failed", message: error.message };
  throw error;
}

function outcomeOf(pull: InspectedPullRequest, { wait, pollInterval }: Config): Outcome {
  const final = finalOutcome(pull);
  if (final) return final;

  const output = outputOf(pull);
  if (pull.blockedReason === undefined) {
    const message = `waiting to hear whether ${pull.url} can be merged`;
    return { status: "Running", message, output, pollMs: Math.min(pollInterval, CHECKING_POLL_MS) };
  }
  const message = `${pull.url} cannot be merged: ${pull.blockedReason}`;
  return wait
    ? { status: "Running", message, output, pollMs: pollInterval }
    : { status: "Failed", message, output };
}
