import { CliError } from "../cli-error.ts";
import { within } from "../deadline.ts";
import type { RolloutSession } from "../direct.ts";
import { showLive, showOnce } from "../display.ts";
import { renderRollout } from "./render/index.ts";
import { type Connect, fetchRollout, follow, type RolloutSnapshot } from "./read.ts";

export interface GetOptions {
  readonly watch?: boolean;
  /** In milliseconds. */
  readonly timeout?: number | undefined;
}

const TIMED_OUT = 3;

/** A watch that has shown the Rollout ends well at its timeout. */
export function get(connect: Connect, name: string, { watch, timeout }: GetOptions): Promise<void> {
  let hasAnswer = false;
  async function* changes(session: RolloutSession, deadline?: AbortSignal): AsyncGenerator<RolloutSnapshot> {
    for await (const snapshot of follow(session, name, deadline)) {
      hasAnswer = true;
      yield snapshot;
    }
  }
  const show = async (session: RolloutSession, deadline?: AbortSignal): Promise<void> =>
    watch
      ? showLive(changes(session, deadline), renderRollout, session.format)
      : showOnce(await fetchRollout(session, name), renderRollout, session.format);
  return within(
    timeout,
    (deadline) => connect((session) => show(session, deadline)),
    () => {
      if (!hasAnswer)
        throw new CliError(`timed out before any answer about rollout/${name}`, { exitCode: TIMED_OUT });
    },
  );
}
