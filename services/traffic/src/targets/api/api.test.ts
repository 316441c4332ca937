import { expect, test } from "@jest/globals";
import { observed, target } from "../testing/objects.ts";
import { nextEdit } from "./set-weights.ts";
import { sharesIn } from "./shares.ts";

const app = [
  target("a", "a", ["c1", 100], ["c2", 0]),
  target("b", "b", ["c1", 0], ["c2", 60], ["c2", 40]),
  target("new", "new"),
];

/** Every write that a request leads to, in order. */
function writesFor(weights: Record<string, number>, { clusters = [] as string[], drain = false } = {}) {
  const writes: string[] = [];
  for (let targets = app; ;) {
    const edit = nextEdit(targets, { weights, clusters, drain });
    if (edit === undefined) return writes;
    writes.push(
      [edit.target.metadata.name, ...edit.clusters.map(({ name, weight }) => `${name}=${weight}`)].join(" "),
    );
    targets = targets.map((each) =>
      each === edit.target ? { ...each, spec: { clusters: edit.clusters } } : each,
    );
  }
}

test("every weight that rises is stored before any that falls", () => {
  expect(writesFor({ a: 50, b: 50 })).toEqual([
    "a c1=100 c2=50",
    "b c1=50 c2=60 c2=40",
    "a c1=50 c2=50",
    "b c1=50 c2=50",
  ]);
});

test("only the clusters named change, and a release can join one", () => {
  expect(writesFor({ a: 0, new: 5 }, { clusters: ["c1"] })).toEqual(["new c1=5", "a c1=0 c2=0"]);
});

test("weights that are there already cause no write", () => {
  expect(writesFor({ a: 100 }, { clusters: ["c1"] })).toEqual([]);
});

test("a drain is made when it is asked for", () => {
  expect(writesFor({ a: 0 }, { drain: true })).toEqual(["a c1=0 c2=0"]);
});

test.each<[Record<string, number>, string[], string]>([
  [{ a: 0 }, [], 'no release to serve in cluster "c1"'],
  [{ z: 1 }, [], 'no TrafficTarget for release "z"; it has a, b, new'],
  [{ a: 1 }, ["c9"], 'no cluster "c9"; it has c1, c2'],
  [{ new: 1 }, [], "is in no cluster yet"],
])("%j in %j is rejected", (weights, clusters, message) => {
  expect(() => writesFor(weights, { clusters })).toThrow(message);
});

test("the real share counts the pods that serve without a TrafficTarget", () => {
  const given = observed({ a: 1 }, [
    "a-0 on ready",
    "a-1 on cold unready",
    "old-0 on ready",
    "old-1 on ready",
    "_-0 on ready",
    "idle-0 off",
  ]);
  expect(sharesIn("c1", app, given.weights, given).releases).toMatchObject([
    { release: "", trafficTarget: "", observed: { realPercent: 25 } },
    {
      release: "a",
      trafficTarget: "a",
      wantedPercent: 100,
      observed: { realPercent: 25, targetPods: 2, ready: false },
    },
    { release: "old", trafficTarget: "", wantedPercent: 0, observed: { realPercent: 50 } },
  ]);
});
