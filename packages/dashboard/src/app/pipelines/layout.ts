// Places a pipeline's Warehouses and Stages in columns, each to the right of its upstreams.
import type { Pipeline } from "@slipway/api/stages";

export interface Position {
  readonly x: number;
  readonly y: number;
}

export interface Layout {
  /** By `warehouse/NAME` or `stage/NAME`. */
  readonly positions: ReadonlyMap<string, Position>;
  /** From the right side of one box to the left of another. */
  readonly edges: readonly { readonly from: Position; readonly to: Position }[];
  readonly width: number;
  readonly height: number;
}

export const BOX = { width: 250, height: 104 };
const GAP = { x: 64, y: 20 };

export function layOut({ warehouses, stages }: Pick<Pipeline, "warehouses" | "stages">): Layout {
  const upstreams = new Map<string, string[]>([
    ...warehouses.map(({ name }): [string, string[]] => [`warehouse/${name}`, []]),
    ...stages.map(({ name, requests }): [string, string[]] => [
      `stage/${name}`,
      requests.flatMap(({ warehouse, direct, upstreamStages }) => [
        ...(direct ? [`warehouse/${warehouse}`] : []),
        ...upstreamStages.map((each) => `stage/${each}`),
      ]),
    ]),
  ]);

  // The API lists each Stage after its upstream Stages.
  const columnOf = new Map<string, number>();
  for (const [id, from] of upstreams)
    columnOf.set(id, Math.max(-1, ...from.map((each) => columnOf.get(each) ?? -1)) + 1);
  const columns = Array.from({ length: Math.max(-1, ...columnOf.values()) + 1 }, (_, column) =>
    [...columnOf.keys()].filter((id) => columnOf.get(id) === column),
  );
  const rows = Math.max(0, ...columns.map(({ length }) => length));

  const positions = new Map<string, Position>();
  const pullOn = (id: string): number =>
    Math.min(
      Number.MAX_SAFE_INTEGER,
      ...(upstreams.get(id) ?? []).flatMap((each) => positions.get(each)?.y ?? []),
    );
  for (const [column, ids] of columns.entries())
    for (const [row, id] of ids.toSorted((a, b) => pullOn(a) - pullOn(b)).entries())
      positions.set(id, {
        x: column * (BOX.width + GAP.x),
        y: (row + (rows - ids.length) / 2) * (BOX.height + GAP.y),
      });

  const edges = [...upstreams].flatMap(([id, from]) =>
    [...new Set(from)].flatMap((each) => {
      const [start, end] = [positions.get(each), positions.get(id)];
      return start && end
        ? [
            {
              from: { x: start.x + BOX.width, y: start.y + BOX.height / 2 },
              to: { x: end.x, y: end.y + BOX.height / 2 },
            },
          ]
        : [];
    }),
  );
  return {
    positions,
    edges,
    width: Math.max(columns.length * (BOX.width + GAP.x) - GAP.x, 0),
    height: Math.max(rows * (BOX.height + GAP.y) - GAP.y, 0),
  };
}
