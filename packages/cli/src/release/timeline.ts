import { type HistoryEntry, type TimelineFilter, TimelineServiceService } from "@slipway/api/timeline";
import stringWidth from "string-width";
import { following, LOST } from "../follow.ts";
import type { Session } from "../session.ts";
import { print, serialised, warn } from "../terminal/output.ts";
import { aligned, allPrintable, coloursFor } from "../terminal/text.ts";

/** The most that the gateway sends at the start of a stream. */
const CATCH_UP = 1000;
/** More than a reconnection can send again. */
const IDS_KEPT = 10_000;

export async function show({ connection, format }: Session, filter: TimelineFilter): Promise<void> {
  const { entries } = await connection.client(TimelineServiceService).getTimeline({ filter });
  if (format) return print(serialised({ entries }, format));
  if (entries.length === 0) return console.error("Nothing is on the timeline.");
  await print(aligned(rowsOf(entries, filter, true)).join("\n"));
}

export async function follow({ connection, format }: Session, filter: TimelineFilter): Promise<void> {
  const timeline = connection.client(TimelineServiceService);
  const shown = new Set<string>();
  let widest: string[][] = [];
  let again: TimelineFilter | undefined;

  const batches = following(
    (options) => timeline.watchTimeline({ filter: again ?? filter }, options),
    ({ entries }) => entries,
  );
  for await (const { value, lost } of batches) {
    // After a break, it asks for all that has happened since the first entry shown.
    again ??= { ...filter, since: value[0]?.time ?? filter.since, limit: CATCH_UP };
    const entries = lost ? [] : value.filter(({ id }) => !shown.has(id));
    if (lost) warn(LOST);
    if (shown.size > 0 && entries.length >= CATCH_UP)
      warn("some entries from during the break may be left out");
    if (entries.length === 0) continue;

    for (const { id } of entries) shown.add(id);
    for (const id of shown)
      if (shown.size > IDS_KEPT) shown.delete(id);
      else break;
    if (format) {
      for (const entry of entries)
        await print(`${format === "yaml" ? "---\n" : ""}${serialised(entry, format)}`);
      continue;
    }
    const rows = rowsOf(entries, filter, widest.length === 0);
    await print(
      aligned([...widest, ...rows])
        .slice(widest.length)
        .join("\n"),
    );
    widest = [widestOf([...widest, ...rows])];
  }
}

export function rowsOf(
  entries: readonly HistoryEntry[],
  filter: TimelineFilter,
  withHeading: boolean,
): string[][] {
  const { red, dim } = coloursFor(process.stdout, process.env);
  const rows = allPrintable(entries).map(
    ({ time, namespace, kind, name, actor, service, reason, message, warning }) => [
      time?.toISOString().replace(/\.\d+/, "") ?? "",
      namespace || "-",
      `${kind.toLowerCase()}/${name}`,
      actor || dim(`(${service})`),
      warning ? red(reason) : reason,
      message,
    ],
  );
  const heading = ["TIME", "NAMESPACE", "OBJECT", "BY", "REASON", "MESSAGE"];
  return [...(withHeading ? [heading] : []), ...rows].map((row) =>
    filter.namespace ? row.toSpliced(1, 1) : row,
  );
}

/** A row as wide as any of these in each column, to keep later ones in line with them. */
function widestOf(rows: readonly (readonly string[])[]): string[] {
  return (rows[0] ?? []).map((_cell, column) =>
    " ".repeat(Math.max(...rows.map((row) => stringWidth(row[column] ?? "")))),
  );
}
