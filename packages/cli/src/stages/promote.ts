import type { DryRunRequest, DryRunResponse, PromoteRequest, Promotion } from "@slipway/api/stages";
import { CliError } from "../cli-error.ts";
import { renderContext } from "../display.ts";
import { requirePresent } from "../follow.ts";
import type { Session } from "../session.ts";
import { print, serialised } from "../terminal/output.ts";
import { printable } from "../terminal/text.ts";
import { renderDryRun } from "./dry-run.ts";
import { progressBetween } from "./promotion.ts";
import { awaitReleases, EXIT, isWaiting, type Waiting } from "./wait.ts";

export async function promote(session: Session, request: PromoteRequest, waiting: Waiting): Promise<void> {
  const { stages, format } = session;
  const waits = isWaiting(waiting);
  const promotion = requirePresent((await stages.promote(request)).promotion);
  if (format === undefined) await print(createdLine(promotion));
  if (waits) await awaitReleases(session, [promotion], waiting);
  else if (format) await print(serialised(promotion, format));
}

export async function promoteDownstream(
  session: Session,
  request: PromoteRequest,
  waiting: Waiting,
): Promise<void> {
  const { stages, format } = session;
  const waits = isWaiting(waiting);
  const { promotions } = await stages.promoteDownstream(request);
  if (format === undefined) await print(promotions.map(createdLine).join("\n"));
  if (waits) await awaitReleases(session, promotions, waiting);
  else if (format) await print(serialised({ promotions }, format));
}

export async function dryRun({ stages, format }: Session, request: DryRunRequest): Promise<void> {
  process.exitCode = EXIT.undecided;
  let last: DryRunResponse | undefined;
  for await (const response of stages.dryRun(request)) {
    const lines = progressBetween(last?.promotion, requirePresent(response.promotion), renderContext());
    // Standard output has the diff alone, so that it can be saved or applied.
    if (format === undefined) for (const line of lines) console.error(line);
    last = response;
  }
  const result = requirePresent(last);
  const { phase, message } = requirePresent(result.promotion);
  if (format) await print(serialised(result, format));
  if (phase !== "Succeeded")
    throw new CliError(`the dry run ended ${phase}: ${message}`, { exitCode: EXIT.failed });
  if (format === undefined) {
    const { diff, summary } = renderDryRun(result, renderContext());
    if (diff.length > 0) await print(diff.join("\n"));
    console.error(summary);
  }
  process.exitCode = 0;
}

function createdLine({ name }: Promotion): string {
  return printable(`promotion/${name} created`);
}
