import { expect, test } from "@jest/globals";
import { many, namesOf, observed } from "../testing/objects.ts";
import { type ClusterInputs, DRAIN_DELAY_MS, planCluster } from "./plan.ts";
import fc from "fast-check";

function movesOf(given: ClusterInputs, now = DRAIN_DELAY_MS) {
  const plans = [...planCluster(given, now).releases.values()];
  const all = (what: "enable" | "disable" | "held") => namesOf(plans.flatMap((plan) => plan[what]));
  return { enable: all("enable"), disable: all("disable"), held: all("held") };
}

const flipped = { a: 0, b: 100 };
const oldServing = many(2, "a", "on ready");

test.each<[string, Record<string, number>, string[], object]>([
  [
    "terminating and finished pods hold no place",
    { a: 1 },
    ["a-0 on dying", "a-1 on done", "a-2"],
    { enable: ["a-2"] },
  ],
  [
    "a cold pod gives way to an idle warm one",
    { a: 1, b: 1 },
    ["a-0 on cold unready", "a-1 off"],
    { enable: ["a-1"], disable: ["a-0"] },
  ],
  ["a cold pod does not give way to another", { a: 1, b: 1 }, ["a-0 on cold unready", "a-1 off cold"], {}],
  [
    "an unready surplus goes before it can recover",
    flipped,
    ["a-0 on cold unready", "b-0 on ready"],
    { disable: ["a-0"] },
  ],
  [
    "a flip enables first",
    flipped,
    [...oldServing, ...many(2, "b", "off")],
    { enable: ["b-0", "b-1"], held: ["a-0", "a-1"] },
  ],
  [
    "it gives up one endpoint for each that has come",
    flipped,
    [...oldServing, "b-0 on ready", "b-1 on"],
    { disable: ["a-0"], held: ["a-1"] },
  ],
  [
    "it ends when they have all come",
    flipped,
    [...oldServing, ...many(2, "b", "on ready")],
    { disable: ["a-0", "a-1"] },
  ],
  [
    "an endpoint that is on its way out replaces none",
    flipped,
    ["a-0 on ready", "b-0 off ready"],
    { held: ["a-0"] },
  ],
  ["nothing is given up to a release with no pods", flipped, oldServing, { held: ["a-0", "a-1"] }],
  [
    "nothing is given up to a release with only cold pods",
    flipped,
    ["a-0 on ready", "b-0 on cold unready"],
    { held: ["a-0"] },
  ],
  ["a warm pod that may just have been listed is kept too", flipped, ["a-0 on"], { held: ["a-0"] }],
  [
    "the pods of a release with no TrafficTarget are left as they are",
    { b: 1 },
    ["a-0 on ready", "b-0 on ready"],
    {},
  ],
])("%s", (_name, weights, pods, expected) => {
  expect(movesOf(observed(weights, pods))).toEqual({ enable: [], disable: [], held: [], ...expected });
});

test("a total of 0 drains once it has stood for a while", () => {
  const given = observed({ a: 0 }, oldServing);
  expect(planCluster(given, DRAIN_DELAY_MS - 1).wakeAt).toBe(DRAIN_DELAY_MS);
  expect(movesOf(given, DRAIN_DELAY_MS - 1).disable).toEqual([]);
  expect(movesOf(given, DRAIN_DELAY_MS).disable).toEqual(["a-0", "a-1"]);
});

test("another controller's release is not moved, but can take over", () => {
  const given = {
    ...observed(flipped, ["a-0 on ready", "b-0 on ready", "b-1 on ready", "b-2 odd cold", "b-3 off cold"]),
    handled: new Set(["a"]),
  };
  expect(movesOf(given)).toEqual({ enable: [], disable: ["a-0"], held: [] });
});

test("through any weights, lost patches and late endpoints, the Service keeps its endpoints and then settles", () => {
  const RELEASES = ["a", "b", "c"];
  const weight = fc.constantFrom(0, 0, 1, 10, 55, 100, 2 ** 32 - 1);
  const weights = fc.record({ a: weight, b: weight, c: weight }).filter(({ a, b, c }) => a + b + c > 0);
  const fleet = fc.array(
    fc.record({ release: fc.constantFrom(...RELEASES), on: fc.boolean(), warm: fc.nat(3).map(Boolean) }),
    { maxLength: 20, size: "max" },
  );
  const history = fc.array(weights, { minLength: 1, maxLength: 4 });

  const property = fc.property(fleet, history, fc.infiniteStream(fc.boolean()), (drawn, edits, coins) => {
    const pods = drawn.map((each, index) => ({ ...each, name: `${each.release}-${index}`, listed: each.on }));
    const serving = () => pods.filter(({ on, warm, listed }) => on && warm && listed).length;
    const look = (wanted: Record<string, number>) =>
      observed(
        wanted,
        pods.map(({ name, on, warm, listed }) =>
          [name, on ? "on" : "off", warm ? "" : "cold", listed ? (warm ? "ready" : "unready") : ""].join(" "),
        ),
      );

    /** Worked out apart from the planner: the least count that reaches the weight, of the pods that can serve. */
    function due(wanted: Record<string, number>, release: string) {
      const total = Object.values(wanted).reduce((sum, each) => sum + each);
      const warm = pods.filter((each) => each.release === release && each.warm).length;
      let count = 0;
      while (count < warm && count * total < pods.length * wanted[release]!) count++;
      return count;
    }
    const floorOf = (wanted: Record<string, number>) =>
      RELEASES.reduce((sum, release) => sum + due(wanted, release), 0);

    function pass(wanted: Record<string, number>, happens: () => boolean) {
      const least = floorOf(wanted) === 0 ? serving() : Math.min(serving(), floorOf(wanted));
      const { enable, disable } = movesOf(look(wanted));
      for (const each of pods)
        if ([...enable, ...disable].includes(each.name) && happens()) each.on = enable.includes(each.name);
      expect(serving()).toBeGreaterThanOrEqual(least);
      for (const each of pods) if (happens()) each.listed = each.on;
    }

    for (const wanted of edits)
      for (let round = 0; round < 3; round++) pass(wanted, () => coins.next().value);
    const last = edits.at(-1)!;
    for (let round = 0; round < 4; round++) pass(last, () => true);

    expect(movesOf(look(last))).toMatchObject({ enable: [], disable: [] });
    if (floorOf(last) === 0) return;
    const counts = RELEASES.map(
      (release) => pods.filter((each) => each.release === release && each.on && each.warm).length,
    );
    expect(counts).toEqual(RELEASES.map((release) => due(last, release)));
  });
  fc.assert(property, {
    seed: Number(process.env.PROPERTY_SEED ?? 1),
    numRuns: Number(process.env.PROPERTY_RUNS ?? 300),
  });
});
