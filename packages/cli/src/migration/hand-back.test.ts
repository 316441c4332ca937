import { expect, test } from "@jest/globals";
import { KARGO } from "@slipway/resources";
import {
  leftToRepair,
  obstacleToKargo,
  statusForKargo,
  withMoveHolds,
  withoutMoveHolds,
} from "./hand-back.ts";

const [OLD, NEW] = ["a", "b"].map((time) => `prod.01${time.repeat(24)}.1234567`);
const origin = (name) => ({ kind: "Warehouse", name });

const apiVersion = "kargo.akuity.io/v1alpha1";
const stage = (status) => ({
  apiVersion,
  metadata: { namespace: "shop", name: "prod" },
  spec: { requestedFreight: [{ origin: origin("app") }, { origin: origin("db") }] },
  status,
});
const after = (name) => stage({ lastPromotion: { name } });
const promotion = (name, status) => ({ apiVersion, metadata: { name }, spec: { freight: "f" }, status });
const ran = (name, phase = "Succeeded") => promotion(name, { phase, startedAt: "then" });
const queued = (name) => promotion(name, { phase: "Pending" });

test.each([
  ["the newest generated name stays", NEW, [ran(OLD), ran(NEW)], NEW],
  ["so does an early name that is alone", "first", [ran("first")], "first"],
  ["an early name goes after the others", "hotfix", [ran(NEW), ran("hotfix")], `${NEW}.hotfix`],
  ["so does one that ran out of turn", OLD, [ran(OLD), ran(NEW)], `${NEW}.${OLD}`],
  [
    "a late name, once deleted, goes before new ones",
    "redeploy-2",
    [ran(OLD), queued(NEW)],
    `${OLD}.redeploy-2`,
  ],
  ["also when no other is left", "redeploy-2", [], "prod.0.redeploy-2"],
  [
    "a success with no start time counts",
    "hotfix",
    [promotion(OLD, { phase: "Succeeded" })],
    `${OLD}.hotfix`,
  ],
  ["one that never started does not count", OLD, [ran(OLD), promotion(NEW, { phase: "Aborted" })], OLD],
])("the last Promotion: %s", (_name, last, promotions, expected) => {
  expect(obstacleToKargo(after(last), promotions)).toBeUndefined();
  expect(statusForKargo(after(last), promotions).lastPromotion.name).toBe(expected);
  expect(statusForKargo(after(expected), promotions).lastPromotion.name).toBe(expected);
});

test("a Promotion that has ended and is not recorded yet is left for Kargo to record", () => {
  const ending = stage({ lastPromotion: { name: OLD }, currentPromotion: { name: NEW } });
  expect(statusForKargo(ending, [ran(OLD), ran(NEW)]).lastPromotion.name).toBe(OLD);
});

test.each([
  ["a late name", [ran("redeploy-2")], "`kubectl delete promotion --namespace shop redeploy-2`"],
  ["late names that were not the last", [ran("prod.v2"), ran("zz"), ran(NEW)], "shop prod.v2 zz`"],
  ["a late name in the queue", [queued("redeploy-2")], "kubectl delete"],
  ["a late name that was aborted", [ran("redeploy-2", "Aborted")], "may try Freight f again"],
  ["an early name in the queue", [ran(NEW), queued("hotfix")], "would run hotfix without recording"],
  ["one that was overtaken in the queue", [ran(NEW), queued(OLD)], "without recording"],
])("refuses %s", (_name, promotions, message) => {
  expect(obstacleToKargo(after(NEW), promotions)).toContain(message);
});

test.each([
  ["that has no run yet is dropped", { phase: "Pending" }, 0],
  ["that has its run stays", { phase: "Running", analysisRun: { name: "run" } }, 1],
  ["that needed no run stays", { phase: "Successful" }, 1],
])("a verification %s", (_name, verification, left) => {
  const { freightHistory } = statusForKargo(
    stage({ freightHistory: [{ verificationHistory: [verification] }] }),
    [],
  );
  expect(freightHistory[0].verificationHistory).toHaveLength(left);
});

test("a move holds every origin, and afterwards leaves a person's hold", () => {
  const status = { autoPromotionEnabled: true, autoPromotionHolds: { "Warehouse/db": { actor: "ann" } } };
  const held = withMoveHolds(status, stage(status));
  expect(Object.keys(held.autoPromotionHolds)).toEqual(["Warehouse/app", "Warehouse/db"]);
  expect(withoutMoveHolds(held)).toEqual(status);
});

const interrupted = withMoveHolds({ autoPromotionEnabled: true }, stage({}));
const labelled = { ...ran(NEW), metadata: { name: NEW, labels: { [KARGO.shard]: "slipway" } } };

test.each([
  ["nothing after a whole move", after(NEW), [ran(NEW)], undefined],
  ["the holds of a move that was cut short", stage(interrupted), [], expect.stringContaining("cut short")],
  ["Promotions that a change in git left behind", after(NEW), [labelled], expect.stringContaining("not see")],
  ["a last Promotion that is out of order", after("hotfix"), [ran(NEW)], expect.stringContaining("misread")],
])("eject reports %s", (_name, returned, promotions, expected) => {
  expect(leftToRepair(returned, promotions, "slipway")).toEqual(expected);
});
