import type { Outcome, PromoteRequest, Promotion } from "@slipway/api/stages";
import { renderContext, showLive, showOnce } from "../display.ts";
import { CliError } from "../cli-error.ts";
import { following, LOST, requirePresent } from "../follow.ts";
import { printOutcome } from "../outcome.ts";
import type { Session } from "../session.ts";
import { print, serialised, warn } from "../terminal/output.ts";
import { printable } from "../terminal/text.ts";
import { renderPipeline } from "./pipeline.ts";
import { headline, progressBetween, renderPromotion } from "./promotion.ts";

const EXIT = { undecided: 1, unsuccessful: 2 };

export async function showPipeline({ stages, namespace, format }: Session): Promise<void> {
  const { pipeline } = await stages.getPipeline({ project: namespace });
  await showOnce(requirePresent(pipeline), renderPipeline, format);
}

export function watchPipeline({ stages, namespace, format }: Session): Promise<void> {
  const changes = following(
    (options) => stages.watchPipeline({ project: namespace }, options),
    ({ pipeline }) => pipeline,
  );
  return showLive(changes, renderPipeline, format);
}

export async function promote(
  session: Session,
  request: Omit<PromoteRequest, "project">,
  wait: boolean,
): Promise<void> {
  const { stages, namespace, format } = session;
  const promotion = requirePresent((await stages.promote({ project: namespace, ...request })).promotion);
  if (format === undefined) await print(printable(`promotion/${promotion.name} created`));
  if (wait) await awaitPromotion(session, promotion.name);
  else if (format) await print(serialised(promotion, format));
}

export async function showPromotion({ stages, namespace, format }: Session, name: string): Promise<void> {
  const { promotion } = await stages.getPromotion({ project: namespace, name });
  await showOnce(requirePresent(promotion), renderPromotion, format);
}

export async function awaitPromotion({ stages, namespace, format }: Session, name: string): Promise<void> {
  // A closed pipe ends the process with this code, and a pipeline must not take that for success.
  process.exitCode = EXIT.undecided;
  const changes = following(
    (options) => stages.watchPromotion({ project: namespace, name }, options),
    ({ promotion }) => promotion,
  );
  let before: Promotion | undefined;
  for await (const { value: promotion, lost } of changes) {
    if (lost) warn(LOST);
    if (before && before.createdAt?.getTime() !== promotion.createdAt?.getTime())
      throw new CliError(`promotion/${name} was deleted and created again`);
    if (format === undefined)
      for (const line of progressBetween(before, promotion, renderContext())) await print(line);
    before = promotion;
    if (["", "Pending", "Running"].includes(promotion.phase)) continue;

    await print(format ? serialised(promotion, format) : headline(promotion, renderContext()));
    if (promotion.phase !== "Succeeded")
      throw new CliError(printable(`promotion/${name} ended ${promotion.phase}: ${promotion.message}`), {
        exitCode: EXIT.unsuccessful,
      });
    process.exitCode = 0;
    return;
  }
}

export async function ask(
  { format }: Session,
  subject: string,
  answer: Promise<{ outcome: Outcome | undefined }>,
): Promise<void> {
  await printOutcome(subject, (await answer).outcome, format);
}
