import type { Rollout } from "@slipway/api/analysis";
import { CliError } from "../cli-error.ts";
import type { Session } from "../session.ts";
import { print, serialised, warn } from "../terminal/output.ts";
import { coloursFor, printable } from "../terminal/text.ts";
import { warningsOf } from "./warnings.ts";
import { tinted } from "../terminal/marks.ts";
import { fetchRollout, follow } from "./read.ts";

const EXIT = { undecided: 1, degraded: 2, timedOut: 3 };
/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export async function report(session: Session, name: string): Promise<void> {
  const rollout = await fetchRollout(session, name);
  warningsOf({ value: rollout, lost: false }).forEach(warn);
  await conclude(rollout, session);
}

/** A timeout of 0 is none. */
export async function wait(session: Session, name: string, timeoutMs = 0): Promise<void> {
  const signal =
    timeoutMs > 0 ? AbortSignal.timeout(Math.min(Math.ceil(timeoutMs), LONGEST_TIMER_MS)) : undefined;
  let last: Rollout | undefined;
  let warned: readonly string[] = [];
  // A closed pipe ends the process with this code, and a pipeline must not take that for success.
  process.exitCode = EXIT.undecided;

  try {
    for await (const snapshot of follow(session, name, signal)) {
      const { value: rollout } = snapshot;
      const warnings = warningsOf(snapshot);
      warnings.filter((warning) => !warned.includes(warning)).forEach(warn);
      warned = warnings;

      if (rollout.phase === "Healthy" || rollout.phase === "Degraded")
        return await conclude(rollout, session);
      if (!session.format && (last === undefined || lineOf(last) !== lineOf(rollout))) await say(rollout);
      last = rollout;
    }
  } catch (cause) {
    if (!signal?.aborted || cause instanceof CliError) throw cause;
    const state = last === undefined ? "before any answer" : `at ${lineOf(last)}`;
    throw new CliError(`timed out waiting for rollout/${name}, ${state}`, { exitCode: EXIT.timedOut, cause });
  }
}

async function conclude(rollout: Rollout, { format }: Session): Promise<void> {
  const isDegraded = rollout.phase === "Degraded";
  process.exitCode = isDegraded ? EXIT.degraded : 0;
  await (format ? print(serialised(rollout, format)) : say(rollout));
  if (isDegraded) throw new CliError(`rollout/${rollout.name} is Degraded`, { exitCode: EXIT.degraded });
}

function say(rollout: Rollout): Promise<void> {
  return print(tinted(rollout.phase, lineOf(rollout), { colours: coloursFor(process.stdout, process.env) }));
}

function lineOf({ phase, message, currentStep, stepCount, aborted }: Rollout): string {
  const step = currentStep < stepCount && !aborted ? ` (step ${currentStep + 1} of ${stepCount})` : "";
  return printable(`${phase}${step}${message && `: ${message}`}`);
}
