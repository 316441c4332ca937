import { describe, expect, test } from "@jest/globals";
import { KARGO } from "@slipway/resources";
import { abortRequestOf } from "./abort.ts";
import { admissionPatch, changesNothing, collectionFor, targetOf } from "./admission.ts";
import { draftPromotion } from "./draft.ts";
import { snapshotOf } from "./tasks.ts";

const origin = (name: string) => ({ kind: "Warehouse", name }) as const;
const freight = (name: string, warehouse = "code") => ({
  metadata: { name, creationTimestamp: "2026-01-01T00:00:00Z" },
  origin: origin(warehouse),
});
const stageWith = (spec = {}, status = {}) => ({
  metadata: { namespace: "shop", name: "test", uid: "stage-uid" },
  spec: {
    requestedFreight: ["code", "image"].map((name) => ({ origin: origin(name), sources: { direct: true } })),
    ...spec,
  },
  status,
});

describe("tasks", () => {
  const variable = (name: string, value?: string) => ({ name, value });
  const task = {
    spec: {
      vars: [variable("a", "default"), variable("b", "default"), variable("needed")],
      steps: [{ uses: "x", as: "one", vars: [variable("a", "inner")] }, { uses: "y" }],
    },
  };
  const tasks = new Map([
    ["PromotionTask t", task],
    ["PromotionTask nested", { spec: { steps: [{ task: { name: "t" } }] } }],
  ]);
  const snapshot = (steps) =>
    snapshotOf(stageWith({ vars: [variable("b", "stage")], promotionTemplate: { spec: { steps } } }), tasks);
  const call = { task: { name: "t" }, vars: [variable("needed", "caller")] };

  test("are expanded under their aliases, with the strongest variable last", () => {
    const { steps } = snapshot([{ uses: "w" }, call, { ...call, as: "again" }, { uses: "z" }]);
    expect(steps.map(({ as }) => as)).toEqual([
      "step-1",
      "task-2::one",
      "task-2::step-2",
      "again::one",
      "again::step-2",
      "step-4",
    ]);
    expect(steps[1].vars).toEqual([
      variable("a", "default"),
      variable("needed", "caller"),
      variable("a", "inner"),
    ]);
  });

  test.each([
    [[], "no promotion steps"],
    [[{}], 'neither "uses" nor "task"'],
    [[{ task: { name: "t" } }], "needs a value for its variable needed"],
    [[{ task: { name: "t", kind: "ClusterPromotionTask" } }], "ClusterPromotionTask t does not exist"],
    [[{ task: { name: "nested" } }], "do not nest"],
    [[{ ...call, config: {} }], 'cannot have "config"'],
    [[{ uses: "x", as: "step-2" }, { uses: "x" }], "two steps have the alias step-2"],
    [[{ uses: "x", as: "slipway/ledger" }], "the alias slipway/ledger is reserved"],
    [[{ ...call, as: "slipway/ledger" }], "the alias slipway/ledger is reserved"],
  ])("%j is refused", (steps, why) => {
    expect(() => snapshot(steps)).toThrow(why);
  });
});

test.each([
  [{ freight: "gone" }, "Freight gone does not exist"],
  [{ freight: "foreign" }, "not available to Stage test"],
  [{ origin: origin("image") }, "no Freight from Warehouse/image"],
  [{}, "neither Freight nor an origin"],
])("a Promotion of %j is refused", (spec, why) => {
  const all = [freight("a"), freight("foreign", "other")];
  expect(() => targetOf({ spec: { stage: "test", ...spec } }, stageWith(), all, 0)).toThrow(why);
});

test.each([
  ["a user's older Freight holds", true, "ann", "old", "Warehouse/code", null],
  ["a user's candidate resumes", true, "ann", "new", null, "Warehouse/code"],
  ["an automatic Promotion does neither", true, undefined, "old", null, null],
  ["nothing is held while auto-promotion is off", false, "ann", "old", null, null],
])("%s", (_name, autoPromotionEnabled, actor, name, hold, resume) => {
  const stage = stageWith({}, { autoPromotionEnabled });
  const admitted = {
    stage,
    freight: freight(name),
    candidate: freight("new"),
    snapshot: { vars: [], steps: [] },
  };
  expect(admissionPatch(draftPromotion(stage, name, { actor, now: 0 }), admitted)).toMatchObject({
    metadata: { annotations: { [KARGO.autoPromotionHold]: hold, [KARGO.autoPromotionResume]: resume } },
  });
});

test("the collection keeps the other origins that are still requested", () => {
  const items = {
    "Warehouse/image": { name: "i1" },
    "Warehouse/code": { name: "c1" },
    "Warehouse/dropped": { name: "d" },
  };
  const stage = stageWith(
    {},
    { freightHistory: [{ items }], lastPromotion: { status: { phase: "Aborted" } } },
  );
  expect(Object.values(collectionFor(stage, freight("c2")).items!).map(({ name }) => name)).toEqual([
    "i1",
    "c2",
  ]);
});

test("a long Stage name gives a valid name and label, and later drafts sort later", () => {
  const stage = { ...stageWith(), metadata: { name: `${"a".repeat(217)}-b` } };
  const [first, second] = [1, 2].map((now) => draftPromotion(stage, "abcdef012", { now }).metadata);
  expect(first.name).toMatch(/^a{217}\.[\da-z]{26}\.abcdef0$/);
  expect(first.labels![KARGO.stage]).toHaveLength(63);
  expect(first.name < second.name).toBe(true);
});

test.each([
  ["terminate", {}],
  ['{"action":"terminate","actor":"ann"}', { action: "terminate", actor: "ann" }],
  ['{"action":"pause"}', undefined],
  ["{", undefined],
])("the abort annotation %s", (value, expected) => {
  expect(abortRequestOf({ metadata: { annotations: { [KARGO.abort]: value } } })).toEqual(expected);
});

test.each([
  [
    "the same values, among others",
    { a: { b: [{ c: 1, d: 2 }] } },
    { a: { b: [{ d: 2, c: 1 }], e: 1 } },
    true,
  ],
  ["a null for what is absent", { a: null }, {}, true],
  ["a null for what is there", { a: null }, { a: "" }, false],
  ["a map that is absent", { a: { b: "1" } }, {}, false],
  [
    "a list whose item has a field more",
    { steps: [{ uses: "a" }] },
    { steps: [{ uses: "a", if: "x" }] },
    false,
  ],
  ["a shorter list", { steps: [1] }, { steps: [1, 2] }, false],
])("whether a patch changes nothing: %s", (_name, patch, value, expected) => {
  expect(changesNothing(patch, value)).toBe(expected);
});
