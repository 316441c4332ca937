import { expect, test } from "@jest/globals";
import { BOX, layOut } from "./layout.ts";

const stage = (name, ...upstreamStages) => ({
  name,
  requests: [{ warehouse: "app", direct: upstreamStages.length === 0, upstreamStages }],
});

test("in a diamond, every edge runs to the right and no boxes overlap", () => {
  const stages = [stage("test"), stage("eu", "test"), stage("us", "test"), stage("prod", "eu", "us", "test")];
  const { positions, edges, width, height } = layOut({ warehouses: [{ name: "app" }], stages });
  expect(edges.map(({ from, to }) => from.x < to.x)).toEqual(Array(6).fill(true));
  expect(positions.get("stage/us").y - positions.get("stage/eu").y).toBeGreaterThan(BOX.height);
  expect([positions.get("stage/prod").x + BOX.width, positions.get("stage/us").y + BOX.height]).toEqual([
    width,
    height,
  ]);
});

test("a ring, and sources that are missing, still give every Stage a place", () => {
  const { positions, edges } = layOut({
    warehouses: [],
    stages: [stage("a", "b"), stage("b", "a"), stage("c", "gone"), stage("d")],
  });
  expect([new Set([...positions.values()].map(({ x, y }) => `${x} ${y}`)).size, edges.length]).toEqual([
    4, 2,
  ]);
});
