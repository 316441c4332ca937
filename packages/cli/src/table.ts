// A list as a table, once or as it changes.
import { renderContext } from "./display.ts";
import { LOST, type Snapshot } from "./follow.ts";
import type { Output } from "./session.ts";
import type { RenderContext } from "./terminal/marks.ts";
import { print, serialised, warn } from "./terminal/output.ts";
import { aligned, allPrintable } from "./terminal/text.ts";

interface Named {
  readonly namespace: string;
  readonly name: string;
}

export type Column<T> = readonly [heading: string, cell: (item: T, context: RenderContext) => string];

export interface Table<T> {
  /** Such as `Rollouts`. */
  readonly title: string;
  /** Those after the name. */
  readonly columns: (items: readonly T[]) => readonly Column<T>[];
}

export interface ListOptions {
  readonly allNamespaces?: boolean;
  readonly watch?: boolean;
  readonly name?: string;
  readonly timestamps?: boolean;
}

export async function printTable<T extends Named>(
  all: readonly T[],
  table: Table<T>,
  options: ListOptions,
  { format, namespace }: Output,
): Promise<void> {
  const items = wanted(all, options);
  if (format) return print(serialised({ [table.title.toLowerCase()]: items }, format));
  if (items.length === 0)
    return console.error(
      `No ${table.title} in ${options.allNamespaces ? "any namespace" : `namespace "${namespace}"`}.`,
    );
  const columns = columnsOf(items, table, options);
  await print(aligned([columns.map(([heading]) => heading), ...rowsOf(items, columns)]).join("\n"));
}

/** Prints the table, and then a row whenever one is new or has changed. */
export async function printChanges<T extends Named>(
  changes: AsyncIterable<Snapshot<readonly T[]>>,
  table: Table<T>,
  options: ListOptions,
  { format }: Output,
): Promise<void> {
  let columns: readonly Column<T>[] | undefined;
  let above: string[][] = [];
  let shown = new Set<string>();
  // The time is fixed, so that a row does not count as changed when it gets older.
  const fixed = renderContext();
  for await (const { value, lost } of changes) {
    if (lost) warn(LOST);
    const items = wanted(value, options);
    const isFirst = columns === undefined;
    columns ??= columnsOf(items, table, options);
    const states = rowsOf(items, columns, fixed).map((row) => row.join("\t"));
    const changed = items.filter((_item, index) => !shown.has(states[index] ?? ""));
    shown = new Set(states);

    if (format) {
      for (const item of changed)
        await print(`${format === "yaml" ? "---\n" : ""}${serialised(item, format)}`);
      continue;
    }
    const rows = [...(isFirst ? [columns.map(([heading]) => heading)] : []), ...rowsOf(changed, columns)];
    if (rows.length > 0)
      await print(
        aligned([...above, ...rows])
          .slice(above.length)
          .join("\n"),
      );
    // Later rows keep the widths of the first.
    if (isFirst) above = rows;
  }
}

function wanted<T extends Named>(items: readonly T[], { name }: ListOptions): readonly T[] {
  return name ? items.filter((item) => item.name === name) : items;
}

function columnsOf<T extends Named>(items: readonly T[], table: Table<T>, options: ListOptions): Column<T>[] {
  const time: Column<T> = ["TIMESTAMP", (_item, { now }) => new Date(now).toISOString().replace(/\.\d+/, "")];
  const namespace: Column<T> = ["NAMESPACE", (item) => item.namespace];
  return [
    ...(options.timestamps ? [time] : []),
    ...(options.allNamespaces ? [namespace] : []),
    ["NAME", ({ name }) => name],
    ...table.columns(items),
  ];
}

function rowsOf<T>(
  items: readonly T[],
  columns: readonly Column<T>[],
  context = renderContext(),
): string[][] {
  return allPrintable(items).map((item) => columns.map(([, cell]) => cell(item, context)));
}
