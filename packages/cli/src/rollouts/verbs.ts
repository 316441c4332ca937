import type { Outcome } from "@slipway/api/analysis";
import { ClientError, Status } from "nice-grpc";
import type { RolloutSession } from "../direct.ts";
import { printOutcome } from "../outcome.ts";
import { isKindWord } from "./arguments.ts";
import { fetchRollout } from "./read.ts";

export type Verb = "promote" | "abort" | "retry" | "pause" | "restart" | "undo" | "setImage";

export interface VerbOptions {
  readonly force?: boolean;
  readonly full?: boolean;
  readonly skipCurrentStep?: boolean;
  readonly skipAllSteps?: boolean;
  readonly revision?: number;
  readonly step?: number;
  readonly in?: number;
  readonly toRevision?: number;
  readonly images?: Record<string, string>;
}

export async function perform(
  session: RolloutSession,
  verb: Verb,
  name: string,
  options: VerbOptions,
): Promise<void> {
  const checked = options.skipAllSteps ? await asFullPromotion(session, name, options) : options;
  const { outcome } = await request(session, verb, name, checked).catch((error: unknown) => {
    if (!(isKindWord(name) && error instanceof ClientError && error.code === Status.NOT_FOUND)) throw error;
    throw new Error(`${error.details}; give the name after "${name}"`, { cause: error });
  });
  await printOutcome(`rollout/${name}`, outcome, session.format);
}

function request(
  { rollouts, namespace }: RolloutSession,
  verb: Verb,
  name: string,
  options: VerbOptions,
): Promise<{ outcome: Outcome | undefined }> {
  const { force = false, full = false, skipCurrentStep = false, step, toRevision = 0, images = {} } = options;
  const ref = { namespace, name, expectedRevision: options.revision, force };
  switch (verb) {
    case "promote":
      return rollouts.promoteRollout({ ...ref, full, skipCurrentStep, expectedStep: step && step - 1 });
    case "abort":
      return rollouts.abortRollout(ref);
    case "retry":
      return rollouts.retryRollout(ref);
    case "pause":
      return rollouts.pauseRollout(ref);
    case "restart":
      return rollouts.restartRollout({
        ...ref,
        at: options.in ? new Date(Date.now() + options.in) : undefined,
      });
    case "undo":
      return rollouts.undoRollout({ ...ref, toRevision });
    case "setImage":
      return rollouts.setImage({ ...ref, images });
  }
}

/** `--skip-all-steps` is Argo Rollouts' older spelling of `--full`, which must not reach further than it did there. */
async function asFullPromotion(
  session: RolloutSession,
  name: string,
  options: VerbOptions,
): Promise<VerbOptions> {
  const { stepCount, aborted } = await fetchRollout(session, name);
  if (stepCount === 0) throw new Error(`rollout/${name} has no canary steps to skip; use --full`);
  if (aborted) throw new Error(`the update of rollout/${name} is aborted: retry it, or use --full`);
  return { ...options, full: true };
}
