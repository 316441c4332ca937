import { expect, test } from "@jest/globals";
import { ago, collection, freight, object, origin, stage } from "../../model/testing/builders.ts";
import { FreightOrder } from "../freight/order.ts";
import { candidateFor } from "./availability.ts";
import { looksTheSameTo } from "./freight-marks.ts";
import { readFreight } from "./read-freight.ts";

const numbered = (number: number, status = {}) =>
  freight(`f${number}`, status, { discoveredAt: ago(9000 - number) });
const inQa = { verifiedIn: { qa: {} } };

/** A cache of 2,000 Freight, and an API server that differs from it by `live`. Like the driver's, a read corrects the cache. */
async function read(seen, { marks = {}, live = {} } = {}) {
  const cached = new Map();
  let listener;
  const cluster = {
    onChange: (_kind, added) => (listener = added),
    peek: (_kind, { where }) =>
      [...cached.values()].filter((each) => where.index(each).includes(where.values[0])),
  };
  const freightOrder = new FreightOrder(cluster);
  function store(name, after) {
    listener({ before: cached.get(name), after });
    if (after) cached.set(name, after);
    else cached.delete(name);
  }
  // In no order.
  for (let step = 0; step < 2000; step++) {
    const number = (step * 7) % 2000;
    store(`f${number}`, numbered(number, marks[number]));
  }

  const reads: string[] = [];
  async function get({ kind }, { name }) {
    const found = name in live ? live[name] : cached.get(name);
    if (kind !== "Freight") return found;
    reads.push(name);
    store(name, found);
    return found;
  }
  const observed = { promotions: [], autoPromotion: true, ...seen };
  const found = await readFreight(observed, { get }, { cluster, freightOrder });
  return {
    reads: reads.sort(),
    candidate: candidateFor(seen.stage, origin(), found, Date.now())?.metadata.name,
  };
}

const fromQa = stage({ sources: { stages: ["qa"] } });

test.each([
  ["the newest", { stage: stage() }, {}, ["f1999"], "f1999"],
  ["the newest that is verified", { stage: fromQa }, { marks: { 5: inQa, 700: inQa } }, ["f700"], "f700"],
  [
    "the next, if that is gone",
    { stage: stage() },
    { live: { f1999: undefined } },
    ["f1998", "f1999"],
    "f1998",
  ],
  [
    "the next, if that is no longer approved",
    { stage: fromQa },
    { marks: { 5: inQa, 700: { approvedFor: { prod: {} } } }, live: { f700: numbered(700) } },
    ["f5", "f700"],
    "f5",
  ],
  [
    "what it holds, which the cache may lack",
    { stage: stage({ status: { freightHistory: [collection("f2000")] } }) },
    { live: { f2000: numbered(2000) } },
    ["f1999", "f2000"],
    "f2000",
  ],
  [
    "what it has just tried, so that it does not fall back to older Freight",
    { stage: stage({ status: { lastPromotion: { freight: { name: "f2000" } } } }) },
    { live: { f2000: numbered(2000) } },
    ["f1999", "f2000"],
    "f2000",
  ],
  [
    "what its Warehouse has just made",
    { stage: stage() },
    {
      live: {
        app: object("Warehouse", "app", { status: { lastFreightID: "f2000" } }),
        f2000: numbered(2000),
      },
    },
    ["f1999", "f2000"],
    "f2000",
  ],
  [
    "what has just passed upstream",
    { stage: fromQa },
    {
      marks: { 5: inQa },
      live: { qa: stage({ status: { freightHistory: [collection("f6")] } }), f6: numbered(6, inQa) },
    },
    ["f5", "f6"],
    "f6",
  ],
  [
    "only what is marked as in it, without auto-promotion",
    { stage: fromQa, autoPromotion: false },
    { marks: { 3: { currentlyIn: { prod: {} } }, 700: inQa } },
    ["f3"],
    undefined,
  ],
])("among 2,000 Freight, a Stage reads %s", async (_name, seen, world, reads, candidate) => {
  expect(await read(seen, world)).toEqual({ reads, candidate });
});

test.each([
  ["another Stage's mark", { ...inQa, currentlyIn: { other: {} } }, true],
  ["its own mark", { ...inQa, currentlyIn: { prod: {} } }, false],
  ["a change upstream", {}, false],
])("a Stage's marks are planned again, or not, after %s", (_name, status, same) => {
  expect(looksTheSameTo(fromQa, freight("f", inQa), freight("f", status))).toBe(same);
});
