import type { Outcome } from "@slipway/api/stages";
import { showLive, showOnce } from "../display.ts";
import { following, requirePresent } from "../follow.ts";
import { printOutcome } from "../outcome.ts";
import type { Session } from "../session.ts";
import { print, serialised } from "../terminal/output.ts";
import { printable } from "../terminal/text.ts";
import { contentsOf, freightName } from "./freight.ts";
import { renderPipeline } from "./pipeline.ts";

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

export async function createFreight(
  { stages, namespace: project, format }: Session,
  warehouse: string,
  versions: readonly string[],
  alias: string,
): Promise<void> {
  const choices = versions.map((text) => {
    const at = text.indexOf("=");
    return { subscription: text.slice(0, Math.max(at, 0)), version: text.slice(at + 1) };
  });
  const answer = await stages.createFreight({ project, warehouse, choices, alias });
  const freight = requirePresent(answer.freight);
  const line = `freight/${freightName(freight)} ${answer.created ? "created" : "exists already"}: ${contentsOf(freight)}`;
  await print(format ? serialised(answer, format) : printable(line));
}

export async function ask(
  { format }: Session,
  subject: string,
  answer: Promise<{ outcome: Outcome | undefined }>,
): Promise<void> {
  await printOutcome(subject, (await answer).outcome, format);
}
