import { expect, test } from "@jest/globals";
import { mayWaitUntil, withoutProgressWrites } from "./defer.ts";

const condition = (type, status, reason, lastUpdateTime = "1970-01-01T00:00:10Z") => ({
  type,
  status,
  reason,
  lastUpdateTime,
});
const moving = condition("Progressing", "True", "ReplicaSetUpdated");
const stored = { phase: "Progressing", replicas: 5, currentStepIndex: 0, conditions: [moving] };

test.each([
  ["counts", { replicas: 6, updatedReplicas: 1, message: "more replicas need to be updated" }, 25_000],
  ["renewed progress", { conditions: [{ ...moving, lastUpdateTime: "1970-01-01T00:00:20Z" }] }, 25_000],
  ["availability", { conditions: [moving, condition("Available", "False", "AvailableReason")] }, 25_000],
  ["a step", { currentStepIndex: 1 }, undefined],
  ["an abort", { abort: true }, undefined],
  ["a promotion", { stableRS: "new" }, undefined],
  ["a weight", { canary: { weights: { canary: { weight: 20 } } } }, undefined],
  ["a generation", { observedGeneration: "2" }, undefined],
  ["a phase", { phase: "Healthy" }, undefined],
  ["a timeout", { conditions: [condition("Progressing", "False", "ProgressDeadlineExceeded")] }, undefined],
  ["a failure to make pods", { conditions: [moving, condition("ReplicaFailure", "True", "")] }, undefined],
])("a change of %s, %j, may wait until %s", (_name, change, until) => {
  expect(mayWaitUntil(stored, { ...stored, ...change }, 600)).toBe(until);
});

test("the counts of a paused Rollout do not wait", () => {
  const paused = { ...stored, phase: "Paused" };
  expect(mayWaitUntil(paused, { ...paused, replicas: 4 }, 600)).toBeUndefined();
});

test("a short progress deadline shortens the wait", () => {
  expect(mayWaitUntil(stored, { ...stored, replicas: 6 }, 20)).toBe(11_000);
});

const [scale, report] = [{ action: "scale" }, { action: "report", mayWaitUntil: 100 }];
const plan = { effects: [scale, report], wakeAt: 500 };

test.each([
  ["defers a progress write, and wakes when that is due", 99, { effects: [scale], wakeAt: 100 }],
  ["makes a progress write that is due", 100, plan],
])("a busy replica %s", (_name, now, expected) => {
  expect(withoutProgressWrites(plan, now)).toEqual(expected);
});
