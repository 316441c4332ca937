import { expect, test } from "@jest/globals";
import { timestamp } from "@slipway/resources";
import { canary } from "../testing/manifests.ts";
import { World } from "../testing/world.ts";

const steps = [{ setWeight: 50 }, { pause: {} }];
const atPause = (spec = {}) => World.healthy(canary({ steps }, spec)).release("v2").settle();

test("a first deploy lasts until its pods are available, and has waited for nobody", () => {
  const world = new World(canary({ steps })).settle({ ready: false });
  const started = { rolloutStartedAt: timestamp(world.now), completionStatus: "Promoted" };
  expect(world.status.duration).toEqual(started);
  expect(world.wait(9).settle().status.duration).toEqual({ ...started, finishedAt: timestamp(world.now) });
});

test.each([
  ["a resume", 7, (world) => world.resume(), "Promoted"],
  ["a resume within the second", 0, (world) => world.resume(), "Promoted"],
  ["a full promotion", 7, (world) => world.editStatus({ promoteFull: true }), "FastPromoted"],
  ["an abort", 7, (world) => world.editStatus({ abort: true }), "Aborted"],
  ["a return to the stable template", 7, (world) => world.wait(-1).release("v1"), "FastRolledBack"],
])("%s ends the attempt, and counts the wait", (_name, seconds, end, completionStatus) => {
  const world = atPause();
  const rolloutStartedAt = timestamp(world.now);
  expect(end(world.wait(seconds)).settle().status.duration).toEqual({
    rolloutStartedAt,
    totalManualPauseDurationSeconds: seconds,
    finishedAt: timestamp(world.now),
    completionStatus,
  });
});

test("a newer template starts an attempt of its own", () => {
  const world = atPause().wait(7).release("v3").settle();
  const now = timestamp(world.now);
  expect(world.status.duration).toEqual({ rolloutStartedAt: now, manualPauseStartedAt: now });
});

test.each([
  [{}, "RolledBack"],
  [{ rollbackWindow: { revisions: 1 } }, "FastRolledBack"],
])("a return to a former stable template under %j", (spec, completionStatus) => {
  const world = atPause(spec).resume().settle().release("v1").settle().resume().settle();
  expect(world.status.duration).toMatchObject({ completionStatus, finishedAt: timestamp(world.now) });
});
