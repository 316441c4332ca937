import type { Rollout } from "@slipway/api/analysis";
import type { Session } from "../session.ts";
import { print, serialised, warn } from "../terminal/output.ts";
import { ageOf, aligned, allPrintable, coloursFor } from "../terminal/text.ts";
import { STALE } from "./warnings.ts";
import { type RenderContext, tinted } from "../terminal/marks.ts";

type Column = readonly [heading: string, cell: (rollout: Rollout, context: RenderContext) => string];

const NAMESPACE: Column = ["NAMESPACE", ({ namespace }) => namespace];
const CONTROLLER: Column = ["CONTROLLER", ({ handled }) => (handled ? "slipway" : "other")];
const COLUMNS: readonly Column[] = [
  ["NAME", ({ name }) => name],
  ["STRATEGY", ({ strategy }) => strategy],
  ["STATUS", ({ phase }, context) => tinted(phase, phase, context)],
  ["STEP", ({ currentStep, stepCount }) => (stepCount === 0 ? "-" : `${currentStep}/${stepCount}`)],
  ["WEIGHT", ({ strategy, actualWeight }) => (strategy === "Canary" ? String(actualWeight) : "-")],
  ["READY", ({ replicas }) => `${replicas?.ready}/${replicas?.desired}`],
  ["UP-TO-DATE", ({ replicas }) => `${replicas?.updated}`],
  ["AVAILABLE", ({ replicas }) => `${replicas?.available}`],
  ["AGE", (rollout, { now }) => ageOf(rollout, now)],
];

export async function list(session: Session, allNamespaces: boolean): Promise<void> {
  const rollouts = await everyPage(session.rollouts, allNamespaces ? "" : session.namespace);
  if (rollouts.some(({ stale }) => stale)) warn(STALE);
  if (session.format) return print(serialised({ rollouts }, session.format));
  if (rollouts.length === 0)
    return console.error(
      `No Rollouts in ${allNamespaces ? "any namespace" : `namespace "${session.namespace}"`}.`,
    );

  const columns = [
    ...(allNamespaces ? [NAMESPACE] : []),
    ...COLUMNS,
    ...(rollouts.every(({ handled }) => handled) ? [] : [CONTROLLER]),
  ];
  const context = { colours: coloursFor(process.stdout, process.env), now: Date.now() };
  const rows = allPrintable(rollouts).map((rollout) => columns.map(([, cell]) => cell(rollout, context)));
  await print(aligned([columns.map(([heading]) => heading), ...rows]).join("\n"));
}

export async function everyPage(
  client: Pick<Session["rollouts"], "listRollouts">,
  namespace: string,
): Promise<Rollout[]> {
  const rollouts: Rollout[] = [];
  let pageToken = "";
  do {
    const page = await client.listRollouts({ namespace, pageSize: 0, pageToken });
    rollouts.push(...page.rollouts);
    pageToken = page.nextPageToken;
  } while (pageToken !== "");
  return rollouts;
}
