import type { KeptData, Outcome, Period, Upgrade } from "@slipway/api/ibu";
import type { Draw } from "../display.ts";
import { LOST } from "../follow.ts";
import { marked, type RenderContext } from "../terminal/marks.ts";
import { aligned, allPrintable, span } from "../terminal/text.ts";

/** The mark of each result. Any other is a failure. */
const RESULT_MARKS = new Map([
  ["Completed", "Succeeded"],
  ["RolledBackOnRequest", "Aborted"],
  ["Aborted", "Aborted"],
]);

export const renderUpgrade: Draw<Upgrade> = ({ value, lost, outage }, _size, context) => {
  const upgrade = allPrintable(value);
  const { stage, version, image, bootedStateroot, validNextStages, rollbackExpiresAt, inactiveReason } =
    upgrade;
  const notes = [
    ...(inactiveReason ? [`Inactive: ${inactiveReason}`] : []),
    ...(lost ? [outage?.text ?? LOST] : []),
  ];
  if (stage === "") return notes.length > 0 ? notes : ["There is no ImageBasedUpgrade yet."];

  const facts = Object.entries({
    Running: upgrade.runningVersion,
    // The spec still names the last seed, which the node may have left.
    Seed: stage === "Idle" ? "" : image && `${version}  ${image}`,
    Booted: bootedStateroot,
    Next: validNextStages.join(" or ") || "nothing, for now",
    "Rollback until": rollbackExpiresAt?.toISOString() ?? "",
    "Last upgrade": upgrade.lastOutcome ? outcomeLine(upgrade.lastOutcome, context) : "",
    Ended: upgrade.lastOutcome?.endedAt?.toISOString() ?? "",
  }).filter(([, text]) => text !== "");
  const isRunning = (period: Period): boolean => period.name === stage && upgrade.state === "Running";
  const periods = upgrade.history.flatMap((period) => [
    rowOf(period, "", isRunning(period), context),
    ...period.phases.map((phase) => rowOf(phase, "  ", isRunning(period), context)),
  ]);
  return [
    headline(upgrade, context),
    ...notes,
    "",
    ...aligned(facts),
    ...(periods.length > 0 ? ["", ...aligned(periods)] : []),
    ...upgrade.keptData.flatMap(keptLines),
  ];
};

function outcomeLine({ result, summary }: Outcome, context: RenderContext): string {
  return marked(RESULT_MARKS.get(result) ?? "Failed", summary, context);
}

function keptLines({ path, reason, releaseCommand }: KeptData): string[] {
  return ["", `Data is kept in ${path} on the node`, `  Why: ${reason}`, `  To delete it: ${releaseCommand}`];
}

export function headline(upgrade: Upgrade, context: RenderContext): string {
  const { stage, state, message, precache } = allPrintable(upgrade);
  const detail = precache
    ? `${precache.pulled} of ${precache.total} images pulled, ${precache.failed} failed`
    : message;
  return `${marked(state === "Refused" ? "Failed" : state, stage, context)}  ${detail === stage ? "" : detail || state}`.trimEnd();
}

function rowOf(
  { name, startedAt, completedAt }: Period,
  indent: string,
  isRunning: boolean,
  context: RenderContext,
): string[] {
  const state = completedAt ? "Succeeded" : isRunning ? "Running" : "Failed";
  const end = completedAt?.getTime() ?? context.now;
  return [
    indent + marked(state, name, context),
    startedAt && state !== "Failed" ? span(end - startedAt.getTime()) : "",
  ];
}
