import type { Command } from "commander";
import type { DirectSession, LoadDirect } from "./direct.ts";
import { type CommonOptions, commonOptionsOf, withCommonOptions } from "./options.ts";
import type { Connect } from "./rollouts/read.ts";
import type { Session } from "./session.ts";

/** Loads gRPC only now, so that `--help` stays quick. */
export async function run(command: Command, work: (session: Session) => Promise<void>): Promise<void> {
  const { inSession } = await import("./session.ts");
  await inSession(commonOptionsOf(command), work);
}

/** The ways to run a command that can use the API server. */
export interface Runners {
  /** Through the gateway, unless that does not let this user in. */
  readonly onRollouts: (options: CommonOptions) => Connect;
  /** Likewise, or unless it is down. */
  readonly evenInOutage: (options: CommonOptions) => Connect;
  readonly inCluster: (
    options: CommonOptions,
    work: (session: DirectSession) => Promise<void>,
  ) => Promise<void>;
}

export function runnersWith(loadDirect: LoadDirect): Runners {
  const connect =
    (options: CommonOptions, isForOutages: boolean): Connect =>
    async (work) =>
      (await import("./rollouts/fallback.ts")).withFallback(options, { loadDirect, isForOutages }, work);
  return {
    onRollouts: (options) => connect(options, false),
    evenInOutage: (options) => connect(options, true),
    inCluster: async (options, work) => (await import("./direct.ts")).inCluster(options, loadDirect, work),
  };
}

/** The common options can stand before or after the name of any of these subcommands. */
export function group(parent: Command, subcommands: readonly Command[]): Command {
  for (const command of subcommands) parent.addCommand(withCommonOptions(command));
  return withCommonOptions(parent.enablePositionalOptions());
}
