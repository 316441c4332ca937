// Renders a Project's pipeline: its Stages in order, what blocks them, and the newest Freight.
import type { Freight, FreightRequest, Pipeline, Stage } from "@slipway/api/stages";
import type { Draw } from "../display.ts";
import { LOST } from "../follow.ts";
import { fitted } from "../terminal/fit.ts";
import { marked, type RenderContext } from "../terminal/marks.ts";
import { ageOf, aligned, allPrintable } from "../terminal/text.ts";
import { contentsOf, freightName } from "./freight.ts";

const NEWEST_FREIGHT = 10;
export const FREIGHT_HEADINGS = ["FREIGHT", "CONTENTS", "AGE", "IN", "VERIFIED IN", "AVAILABLE TO"];

export const renderPipeline: Draw<Pipeline> = ({ value, lost }, size, context) => {
  const { project, stages, warehouses, freight, stale } = allPrintable(value);
  if (stages.length + warehouses.length === 0) return [`There is no Stage or Warehouse in "${project}".`];

  const table = (headings: readonly string[], rows: readonly string[][]): string[] =>
    rows.length === 0 ? [] : aligned([headings.map(context.colours.dim), ...rows]);
  const notes = [
    ...(lost ? [LOST] : []),
    ...(stale ? ["the bus is stale: nothing advances until it is back"] : []),
    ...warehouses.flatMap(({ name, readiness }) =>
      readiness?.ready ? [] : `warehouse/${name}: ${readiness?.message || readiness?.reason}`,
    ),
    ...stages.flatMap((stage) => blockersOf(stage).map((text) => `stage/${stage.name}: ${text}`)),
  ];
  const shown = freight.filter(({ currentlyIn }, index) => index < NEWEST_FREIGHT || currentlyIn.length > 0);
  const sections = [
    table(
      ["STAGE", "FROM", "FREIGHT", "HEALTH", "VERIFICATION", "PROMOTION"],
      stages.map((stage) => stageRow(stage, context)),
    ),
    notes.map(context.colours.yellow),
    table(
      FREIGHT_HEADINGS,
      shown.map((each) => freightRow(each, context)),
    ),
  ];
  return fitted(
    sections.flatMap((lines) => (lines.length > 0 ? ["", ...lines] : [])).slice(1),
    size,
    context,
  );
};

function stageRow(stage: Stage, context: RenderContext): string[] {
  const { name, requests, controlFlow, freight, health, verification, currentPromotion, lastPromotion } =
    stage;
  const state = (phase: string | undefined): string => (phase ? marked(phase, phase, context) : "-");
  const promotion = currentPromotion ?? lastPromotion;
  return [
    name,
    requests.map(sourceOf).join("; ") + (stage.autoPromotion ? " (auto)" : ""),
    controlFlow ? "(passes it on)" : listed(freight.map(freightName)),
    state(health),
    state(verification?.phase),
    [
      state(promotion?.phase),
      ...(currentPromotion?.freight ? [freightName(currentPromotion.freight)] : []),
    ].join(" "),
  ];
}

function sourceOf({ warehouse, direct, upstreamStages, needsAll, requiredSoakTime }: FreightRequest): string {
  if (direct) return `warehouse/${warehouse}`;
  return (
    upstreamStages.join(needsAll ? " and " : " or ") + (requiredSoakTime && ` after ${requiredSoakTime}`)
  );
}

function blockersOf(stage: Stage): string[] {
  const { handled, readiness, healthIssues, verification, currentPromotion, lastPromotion, heldWarehouses } =
    stage;
  if (!handled) return ["left to another controller"];
  const promotion = currentPromotion ?? lastPromotion;
  const blockers = [
    ...(promotion?.message && promotion.phase !== "Succeeded"
      ? [`promotion/${promotion.name}: ${promotion.message}`]
      : []),
    ...healthIssues,
    ...(verification?.message && verification.phase !== "Successful"
      ? [`verification: ${verification.message}`]
      : []),
    ...heldWarehouses.map(
      (name) => `auto-promotion from warehouse/${name} is held until its newest Freight is promoted`,
    ),
  ];
  const isUnexplained =
    blockers.length === 0 && readiness?.ready === false && readiness.reason !== "NoFreight";
  return isUnexplained && readiness.message ? [readiness.message] : blockers;
}

export function freightRow(freight: Freight, { now }: RenderContext): string[] {
  const { discoveredAt, currentlyIn, verifiedIn, availableTo } = freight;
  return [
    freightName(freight),
    contentsOf(freight),
    ageOf({ createdAt: discoveredAt }, now),
    listed(currentlyIn),
    listed(verifiedIn),
    listed(availableTo.filter((stage) => !currentlyIn.includes(stage))),
  ];
}

function listed(names: readonly string[]): string {
  return names.join(", ") || "-";
}
