import type { ListFreightRequest, ListPromotionsRequest, Promotion } from "@slipway/api/stages";
import { renderContext } from "../display.ts";
import type { Session } from "../session.ts";
import { marked, type RenderContext } from "../terminal/marks.ts";
import { print, serialised } from "../terminal/output.ts";
import { ageOf, aligned, allPrintable } from "../terminal/text.ts";
import { contentsOf, freightName } from "./freight.ts";
import { FREIGHT_HEADINGS, freightRow } from "./pipeline.ts";

export async function listFreight(
  { stages, namespace: project, format }: Session,
  request: Omit<ListFreightRequest, "project">,
): Promise<void> {
  const answer = await stages.listFreight({ project, ...request });
  if (format) return print(serialised(answer, format));
  const rows = allPrintable(answer.freight).map((each) => [
    ...freightRow(each, renderContext()),
    each.warehouse,
  ]);
  await printRows("Freight", [...FREIGHT_HEADINGS, "WAREHOUSE"], rows, answer.total);
}

export async function listPromotions(
  { stages, namespace: project, format }: Session,
  request: Omit<ListPromotionsRequest, "project">,
): Promise<void> {
  const answer = await stages.listPromotions({ project, ...request });
  if (format) return print(serialised(answer, format));
  const rows = allPrintable(answer.promotions).map((each) => promotionRow(each, renderContext()));
  await printRows(
    "Promotions",
    ["NAME", "STAGE", "PHASE", "FREIGHT", "CONTENTS", "ACTOR", "AGE"],
    rows,
    answer.total,
  );
}

function promotionRow(promotion: Promotion, context: RenderContext): string[] {
  const { name, stage, phase, freight, actor } = promotion;
  const carried = freight ? [freightName(freight), contentsOf(freight) || "-"] : ["-", "-"];
  return [
    name,
    stage,
    marked(phase, phase, context),
    ...carried,
    actor || "-",
    ageOf(promotion, context.now),
  ];
}

async function printRows(what: string, headings: string[], rows: string[][], total: number): Promise<void> {
  if (rows.length === 0) return console.error(`No ${what} found.`);
  await print(aligned([headings, ...rows]).join("\n"));
  if (total > rows.length)
    console.error(`These are the newest ${rows.length} of ${total}. --limit shows more.`);
}
