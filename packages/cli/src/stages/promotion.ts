import type { Promotion, PromotionStep, Release } from "@slipway/api/stages";
import type { Draw } from "../display.ts";
import { marked, type RenderContext } from "../terminal/marks.ts";
import { aligned, allPrintable, span } from "../terminal/text.ts";
import { contentsOf, freightName } from "./freight.ts";

export const renderPromotion: Draw<Promotion> = ({ value }, _size, context) => {
  const promotion = allPrintable(value);
  const { message, steps } = promotion;
  return [
    headline(promotion, context),
    ...(message && !steps.some((step) => step.message === message) ? [message] : []),
    ...aligned(steps.map((step) => cellsOf(step, context))).map((line) => `  ${line}`),
  ];
};

export function headline(promotion: Promotion, context: RenderContext): string {
  const { phase, freight, stage, actor } = allPrintable(promotion);
  const what = `${freight ? freightName(freight) : "Freight"} to ${stage}${actor && `, for ${actor}`}`;
  return `${marked(phase, phase || "Pending", context)}  ${what}`;
}

export function releaseLine(release: Release, context: RenderContext): string {
  const { verdict, message, promotion } = allPrintable(release);
  const freight = promotion?.freight;
  const what = freight ? `${freightName(freight)} (${contentsOf(freight)}) in ${promotion.stage}: ` : "";
  return `${marked(verdict, verdict, context)}  ${what}${message}`;
}

/** A line for each step that has changed. */
export function progressBetween(
  before: Promotion | undefined,
  after: Promotion,
  context: RenderContext,
): string[] {
  const hasChanged = ({ status, message }: PromotionStep, index: number): boolean => {
    const earlier = before?.steps[index];
    return status !== "" && (status !== earlier?.status || message !== earlier.message);
  };
  const lines = aligned(allPrintable(after.steps).map((step) => cellsOf(step, context)));
  return after.steps.flatMap((step, index) => (hasChanged(step, index) ? `  ${lines[index]}` : []));
}

function cellsOf(
  { alias, uses, status, message, startedAt, finishedAt }: PromotionStep,
  context: RenderContext,
): string[] {
  const took = startedAt ? span((finishedAt?.getTime() ?? context.now) - startedAt.getTime()) : "";
  return [
    marked(status, uses, context),
    context.colours.dim(alias),
    status.padEnd("Succeeded".length),
    took,
    message,
  ];
}
