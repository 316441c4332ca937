import type { Release, Rollout } from "@slipway/api/analysis";
import { CliError } from "../cli-error.ts";
import { within } from "../deadline.ts";
import type { RolloutSession } from "../direct.ts";
import { print, serialised, warn } from "../terminal/output.ts";
import { coloursFor, printable } from "../terminal/text.ts";
import { warningsOf } from "./warnings.ts";
import { tinted } from "../terminal/marks.ts";
import { type Connect, fetchRollout, follow } from "./read.ts";
import { track } from "./release.ts";

const EXIT = { undecided: 1, degraded: 2, timedOut: 3, replaced: 4 };

export function report(connect: Connect, name: string, timeoutMs?: number): Promise<void> {
  async function look(session: RolloutSession): Promise<void> {
    const rollout = await fetchRollout(session, name);
    warningsOf({ value: rollout, lost: false }).forEach(warn);
    // Scripts compare this line with "Degraded".
    await conclude(rollout, session, rollout.phase === "Degraded" ? rollout.phase : lineOf(rollout));
  }
  return within(
    timeoutMs,
    () => connect(look),
    () => timedOut(name, undefined),
  );
}

/** A timeout of 0 is none. */
export function wait(connect: Connect, name: string, timeoutMs?: number): Promise<void> {
  let last: Rollout | undefined;
  // A closed pipe ends the process with this code, and a pipeline must not take that for success.
  process.exitCode = EXIT.undecided;

  async function awaitVerdict(session: RolloutSession, deadline: AbortSignal | undefined): Promise<void> {
    let awaited: Release | undefined;
    let warned: readonly string[] = [];
    for await (const snapshot of follow(session, name, deadline)) {
      const { value: rollout } = snapshot;
      const warnings = warningsOf(snapshot);
      warnings.filter((warning) => !warned.includes(warning)).forEach(warn);
      warned = warnings;

      const tracked = track(awaited, rollout);
      if ("loss" in tracked)
        throw new CliError(`the release of rollout/${name} did not finish: ${tracked.loss}`, {
          exitCode: EXIT.replaced,
        });
      awaited = tracked.awaited;
      if (rollout.phase === "Healthy" || rollout.phase === "Degraded") return conclude(rollout, session);
      if (!session.format && (last === undefined || lineOf(last) !== lineOf(rollout))) await say(rollout);
      last = rollout;
    }
  }
  return within(
    timeoutMs,
    (deadline) => connect((session) => awaitVerdict(session, deadline)),
    () => timedOut(name, last),
  );
}

function timedOut(name: string, last: Rollout | undefined): never {
  const state = last === undefined ? "before any answer" : `at ${lineOf(last)}${stepOf(last)}`;
  throw new CliError(`timed out waiting for rollout/${name}, ${state}`, { exitCode: EXIT.timedOut });
}

async function conclude(rollout: Rollout, { format }: RolloutSession, line?: string): Promise<void> {
  const isDegraded = rollout.phase === "Degraded";
  process.exitCode = isDegraded ? EXIT.degraded : 0;
  await (format ? print(serialised(rollout, format)) : say(rollout, line));
  if (isDegraded)
    throw new CliError(`rollout/${rollout.name} is Degraded: ${rollout.message}`, {
      exitCode: EXIT.degraded,
    });
}

function say(rollout: Rollout, line = lineOf(rollout)): Promise<void> {
  return print(tinted(rollout.phase, line, { colours: coloursFor(process.stdout, process.env) }));
}

/** In the form of `kubectl argo rollouts status`, which scripts match. */
function lineOf({ phase, message }: Rollout): string {
  return printable(`${phase}${message && ` - ${message}`}`);
}

function stepOf({ currentStep, stepCount, aborted }: Rollout): string {
  return currentStep < stepCount && !aborted ? ` (step ${currentStep + 1} of ${stepCount})` : "";
}
