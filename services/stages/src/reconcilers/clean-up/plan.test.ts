import { expect, test } from "@jest/globals";
import { type Freight, type Promotion, type Stage, timestamp } from "@slipway/resources";
import { expired, type ProjectObjects, HOUR_MS } from "./plan.ts";

const NOW = 100 * HOUR_MS;

/** Named for the hour of its creation. */
const metadata = (hour: number) => ({ name: `${hour}`, creationTimestamp: timestamp(hour * HOUR_MS) });
const promotion = (hour: number, phase = "Succeeded", spec = {}) =>
  ({ metadata: metadata(hour), spec: { stage: "test", ...spec }, status: { phase } }) as unknown as Promotion;
const freight = (hour: number, more = {}) =>
  ({ metadata: metadata(hour), origin: { kind: "Warehouse", name: "shop" }, ...more }) as unknown as Freight;
const stage = (status: object) => ({ status }) as Stage;
const finished = (...hours: number[]) => hours.map((hour) => promotion(hour));
const unused = (...hours: number[]) => hours.map((hour) => freight(hour));

test.each<[string, Partial<ProjectObjects>, string[]]>([
  ["keeps the newest, whatever the order given", { promotions: finished(4, 1, 3, 2) }, ["1", "2"]],
  ["keeps all of too few", { promotions: finished(1), freight: unused(1) }, []],
  ["deletes at the age given, and not before", { promotions: finished(90, 91, 92, 93) }, ["90"]],
  [
    "counts from the oldest unfinished",
    { promotions: [...finished(1, 2, 3, 5, 6, 7), promotion(4, "Pending")] },
    ["1"],
  ],
  ["takes one with no phase as unfinished", { promotions: [promotion(1, ""), ...finished(2, 3, 4)] }, []],
  [
    "counts each Stage alone",
    { promotions: [promotion(1, "Failed", { stage: "prod" }), ...finished(2, 3, 4)] },
    ["2"],
  ],
  [
    "keeps what a Stage shows",
    { promotions: finished(1, 2, 3, 4), stages: [stage({ lastPromotion: { name: "1" } })] },
    ["2"],
  ],
  [
    "counts from the oldest Freight in a Stage",
    { freight: [...unused(1, 2, 3, 5, 6, 7), freight(4, { status: { currentlyIn: { prod: {} } } })] },
    ["1"],
  ],
  [
    "keeps Freight that is about to be promoted",
    { freight: unused(1, 2, 3, 4), promotions: [promotion(99, "Pending", { freight: "1" })] },
    [],
  ],
  [
    "keeps Freight that does not know yet that it is current",
    {
      freight: unused(1, 2, 3, 4),
      stages: [stage({ freightHistory: [{ items: { shop: { name: "1" } } }] })],
    },
    [],
  ],
  [
    "counts each Warehouse alone",
    { freight: [freight(1, { origin: { kind: "Warehouse", name: "other" } }), ...unused(2, 3, 4)] },
    ["2"],
  ],
  [
    "orders Freight by its discovery",
    { freight: [freight(1, { discoveredAt: timestamp(NOW) }), ...unused(2, 3)] },
    ["2"],
  ],
])("%s", (_name, holdings, names) => {
  const found = expired(
    { stages: [], promotions: [], freight: [], ...holdings },
    { keepCount: 2, keepHours: 10 },
    NOW,
  );
  expect([...found.promotions, ...found.freight].map((each) => each.metadata.name)).toEqual(names);
});
