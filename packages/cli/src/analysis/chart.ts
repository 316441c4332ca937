import type { PastMeasurement, PastRun } from "@slipway/api/analysis-run-queries";
import { marked, type RenderContext, tinted } from "../terminal/marks.ts";
import { counted } from "../terminal/text.ts";

export interface Backtest {
  readonly start: Date;
  readonly end: Date;
  readonly skipped: readonly string[];
  readonly measurements: readonly PastMeasurement[];
  readonly runs: readonly PastRun[];
}

const HEIGHT = 6;
const MARGIN = 10;
const MAX_LISTED = 10;
const WORST_FIRST = ["Failed", "Error", "Inconclusive", "Successful", "Running"];
const POINTS: Readonly<Record<string, string>> = { Failed: "✗", Error: "!", Inconclusive: "?" };

export function chartOf(backtest: Backtest, columns: number, context: RenderContext): string[] {
  const { skipped, measurements, runs } = backtest;
  const width = Math.max(Math.min(columns, 120) - MARGIN - 2, 42);
  const stopped = runs.filter(({ phase }) => phase !== "Successful");
  const tally = WORST_FIRST.flatMap((phase) => {
    const { length } = runs.filter((run) => run.phase === phase);
    return length > 0 ? [`${length} ${phase}`] : [];
  });
  return [
    ...[...new Set(measurements.map(({ metric }) => metric))].flatMap((name) => [
      name,
      ...plot(
        measurements.filter(({ metric }) => metric === name),
        backtest,
        width,
        context,
      ),
      "",
    ]),
    ...skipped.map((name) => `${name} was left out: its provider cannot look back.`),
    runs.length > 0
      ? `${counted(runs.length, "run")} would have ended: ${tally.join(", ")}.`
      : "No run would have ended in this time.",
    ...stopped
      .slice(0, MAX_LISTED)
      .map(
        ({ completedAt, phase, message }) =>
          `  ${stamp(completedAt)}  ${marked(phase, phase, context)}  ${message}`,
      ),
    ...(stopped.length > MAX_LISTED ? [`  and ${stopped.length - MAX_LISTED} more`] : []),
  ];
}

/** Where several measurements share a column, the worst is drawn. One without a numeric value is drawn on the axis. */
function plot(
  measurements: readonly PastMeasurement[],
  { start, end }: Backtest,
  width: number,
  context: RenderContext,
): string[] {
  const columns = Array.from<PastMeasurement | undefined>({ length: width });
  for (const measurement of measurements) {
    const at = Math.round(
      ((Number(measurement.time) - Number(start)) / (Number(end) - Number(start))) * (width - 1),
    );
    const column = Math.min(Math.max(at, 0), width - 1);
    const rival = columns[column];
    if (!rival || WORST_FIRST.indexOf(measurement.phase) < WORST_FIRST.indexOf(rival.phase))
      columns[column] = measurement;
  }

  const values = columns.flatMap((each) => (each && numberIn(each)) ?? []);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const height = values.length === 0 ? 0 : low === high ? 1 : HEIGHT;
  const rowOf = (measurement: PastMeasurement): number => {
    const value = numberIn(measurement);
    return value === undefined ? height : Math.round(((high - value) / (high - low || 1)) * (height - 1));
  };
  const draw = (row: number, blank: string): string =>
    columns
      .map((each) =>
        each && rowOf(each) === row ? tinted(each.phase, POINTS[each.phase] ?? "•", context) : blank,
      )
      .join("");
  const label = (row: number): string =>
    (row === 0 ? brief(high) : row === height - 1 ? brief(low) : "").padStart(MARGIN - 1);

  return [
    ...Array.from({ length: height }, (_, row) => `${label(row)} │${draw(row, " ")}`.trimEnd()),
    `${" ".repeat(MARGIN)}└${draw(height, "─")}`,
    `${" ".repeat(MARGIN + 1)}${stamp(start)}${stamp(end).padStart(width - stamp(start).length)}`,
  ];
}

/** For a list, takes the first element. */
function numberIn({ value }: PastMeasurement): number | undefined {
  const number = Number.parseFloat(value.replace("[", ""));
  return Number.isFinite(number) ? number : undefined;
}

function brief(value: number): string {
  const plain = String(Number(value.toPrecision(4)));
  return plain.length < MARGIN ? plain : value.toExponential(2);
}

function stamp(time: Date | undefined): string {
  return time?.toISOString().replace(/\.\d+Z$/, "Z") ?? "";
}
