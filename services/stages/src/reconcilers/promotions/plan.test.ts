import { expect, test } from "@jest/globals";
import { KARGO } from "@slipway/resources";
import { freight, NOW, object, stage } from "../../model/testing/builders.ts";
import { AUTOMATIC, ROLLBACK_OF } from "./draft.ts";
import { confirmationOf } from "./observe.ts";
import { plan } from "./plan.ts";

const promotion = (phase?: string, annotations = {}) =>
  object("Promotion", "p", {
    metadata: { annotations },
    spec: { stage: "prod", freight: "a" },
    status: { phase },
  });
const waiting = { uid: "uid-p", dueAt: NOW + 1000, applicationChanged: false };
const running = {
  promotion: promotion("Running"),
  stage: stage({ status: { currentPromotion: { name: "p" } } }),
  freight: [freight("a")],
  isInShard: true,
  isFresh: true,
  session: waiting,
};
const created = { promotion: promotion(), session: undefined };
const pending = { promotion: promotion("Pending"), session: undefined };
const aborted = { promotion: promotion("Running", { [KARGO.abort]: "terminate" }) };
const refresh = { [KARGO.refresh]: "now" };
const automatic = promotion(undefined, { [AUTOMATIC]: "true" });
const observedStage = (autoPromotion: boolean) => ({
  stage: stage(),
  promotions: [automatic],
  freight: [freight("a")],
  autoPromotion,
});
const [auto, undoing] = [{ [AUTOMATIC]: "true" }, { [ROLLBACK_OF]: "bad" }];
const earlier = (name, carried, annotations = {}) =>
  object("Promotion", name, { metadata: { annotations }, spec: { stage: "prod", freight: carried } });
const afterTurnOf = (previous, annotations: object = auto, status = {}) => ({
  promotion: promotion("Pending", annotations),
  stage: stage({
    status: { currentPromotion: { name: "p" }, lastPromotion: { name: previous.metadata.name }, ...status },
  }),
  previous,
  session: undefined,
});

test.each([
  ["admits a new Promotion", created, "admit, confirmed"],
  [
    "admits an automatic one that is still due",
    { ...created, promotion: automatic, observedStage: observedStage(true) },
    "admit, confirmed",
  ],
  [
    "deletes an automatic one that is not",
    { ...created, promotion: automatic, observedStage: observedStage(false) },
    "delete, confirmed",
  ],
  ["fails one whose Freight is missing", { ...created, freight: [] }, "storeStatus, Errored, confirmed"],
  ["waits in the Stage's queue", { ...pending, stage: stage() }, ""],
  [
    "answers a refresh in the queue",
    { ...pending, promotion: promotion("Pending", refresh), stage: stage() },
    "storeStatus, Pending",
  ],
  ["starts once it is the Stage's current Promotion", pending, "start, Running, confirmed"],
  ["starts an automatic one too", afterTurnOf(earlier("z", "b")), "start, Running, confirmed"],
  ["but not after its twin", afterTurnOf(earlier("z", "a")), "delete, confirmed"],
  ["nor after a later automatic one", afterTurnOf(earlier("z", "b", auto)), "delete, confirmed"],
  ["though after an earlier one", afterTurnOf(earlier("e", "b", auto)), "start, Running, confirmed"],
  [
    "nor against a hold",
    afterTurnOf(earlier("e", "b"), auto, { autoPromotionHolds: { "Warehouse/app": {} } }),
    "delete, confirmed",
  ],
  [
    "starts a rollback of the last one",
    afterTurnOf(earlier("bad", "b"), undoing),
    "start, Running, confirmed",
  ],
  [
    "and one after its sibling",
    afterTurnOf(earlier("z", "b", undoing), undoing),
    "start, Running, confirmed",
  ],
  ["but not one after its twin", afterTurnOf(earlier("z", "a", undoing), undoing), "delete, confirmed"],
  ["nor one after a fix", afterTurnOf(earlier("fix", "b"), undoing), "delete, confirmed"],
  ["starts the same Freight again by hand", afterTurnOf(earlier("z", "a"), {}), "start, Running, confirmed"],
  ["sleeps while a step waits", {}, ""],
  ["runs a step that is due", { session: { ...waiting, dueAt: NOW } }, "runSteps"],
  [
    "runs early when an Application changes",
    { session: { ...waiting, applicationChanged: true } },
    "runSteps",
  ],
  ["runs early on a refresh", { promotion: promotion("Running", refresh) }, "runSteps"],
  ["takes over from another replica", { session: undefined }, "runSteps, confirmed"],
  ["fails when its Stage is deleted", { stage: undefined }, "storeStatus, Errored, confirmed"],
  [
    "fails when its Stage loses its steps",
    { stage: stage({ spec: { promotionTemplate: undefined } }) },
    "storeStatus, Errored, confirmed",
  ],
  ["fails after a terminal error", { terminalError: "no disk" }, "storeStatus, Errored"],
  ["does not start while the bus is stale", { ...pending, isFresh: false }, ""],
  ["runs no step while the bus is stale", { session: undefined, isFresh: false }, ""],
  ["aborts while the bus is stale", { ...aborted, isFresh: false }, "abort, Aborted"],
  ["leaves another shard's Promotion alone", { ...aborted, isInShard: false }, ""],
  ["discards the session of a finished Promotion", { promotion: undefined }, "discardSession"],
  [
    "discards the session of an earlier one with that name",
    { session: { ...waiting, uid: "old" } },
    "discardSession",
  ],
])("%s", (_name, change, expected) => {
  const { effects, irreversible } = plan({ ...running, ...change }, NOW);
  const words = [
    ...effects.flatMap(({ kind, status }) => [kind, status?.phase]),
    irreversible && "confirmed",
  ];
  expect(words.filter(Boolean).join(", ")).toBe(expected);
});

test("a step that waits wakes the Promotion when it is due", () => {
  expect(plan(running, NOW).wakeAt).toBe(waiting.dueAt);
});

test.each([
  ["Pending", ["Promotion", "Stage", "Freight"]],
  ["Running", ["Promotion", "Stage"]],
])("a %s Promotion is confirmed by reading %j", (phase, expected) => {
  const { objects } = confirmationOf({ promotion: promotion(phase), session: undefined });
  expect(objects.map(([{ kind }]) => kind)).toEqual(expected);
});

test("the start of an automatic Promotion is confirmed by reading the one before it too", () => {
  const { objects } = confirmationOf(afterTurnOf(earlier("z", "a")));
  expect(objects.map(([, { name }]) => name)).toEqual(["p", "prod", "z", "a"]);
});
