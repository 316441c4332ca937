import type { Command } from "commander";
import { run } from "../action.ts";
import { requirePresent } from "../follow.ts";
import { selected, type Selection } from "./command.ts";
import { awaitRelease, bounded, concludeRelease } from "./wait.ts";

export interface StatusOptions extends Selection {
  readonly watch?: boolean;
  readonly timeout?: number;
}

export function stageStatus(command: Command, stage: string, options: StatusOptions): Promise<void> {
  const freight = selected(undefined, options);
  return bounded(`stage/${stage}`, options.timeout, (signal, at) =>
    run(command, async (session) => {
      const request = { project: session.namespace, stage, promotion: "", freight };
      if (options.watch !== false) return awaitRelease(session, request, { untilVerified: true, signal, at });
      for await (const { release } of session.stages.watchRelease(request))
        return concludeRelease(session, stage, requirePresent(release));
    }),
  );
}
