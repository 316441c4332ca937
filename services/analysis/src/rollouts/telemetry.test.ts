import { expect, test } from "@jest/globals";
import { ApiError } from "@slipway/kube";
import { timestamp } from "@slipway/resources";
import { Metrics } from "@slipway/service/metrics";
import { rollout } from "./api/testing/builders.ts";
import { rolloutTelemetry } from "./telemetry.ts";

const KEY = "shop/web";
const WEB = 'namespace="shop",name="web"';

function exporting(first: object) {
  let stored: object | undefined = first;
  const [metrics, recorded] = [new Metrics(), []];
  const cluster = { peek: () => (stored ? [stored] : []), peekAt: () => stored };
  const recorder = { record: (_object, event) => recorded.push(event) };
  const telemetry = rolloutTelemetry(
    { metrics, cluster, scope: { handles: () => true }, ownership: { owns: () => true } },
    recorder,
  );
  return {
    ...telemetry,
    recorded,
    passTo: (next: object | undefined) => {
      const observed = { rollout: stored };
      stored = next;
      telemetry.recordPass({ key: KEY, observed, seconds: 0 });
    },
    lines: async (prefix: string) =>
      (await metrics.metrics()).split("\n").filter((line) => line.startsWith(prefix)),
  };
}

const progressing = (reason: string) => ({ type: "Progressing", reason });
test.each([
  ["Progressing", []],
  ["Completed", [progressing("NewReplicaSetAvailable")]],
  ["Paused", [progressing("RolloutPaused")]],
  ["Timeout", [progressing("ProgressDeadlineExceeded")]],
  ["Error", [progressing("ReplicaSetCreateError")]],
  ["Abort", [progressing("RolloutAborted")]],
  ["InvalidSpec", [progressing("RolloutAborted"), { type: "InvalidSpec" }]],
])("the phase label %s follows the conditions", async (phase, conditions) => {
  const { lines } = exporting(
    rollout({ conditions }, { strategy: { canary: { trafficRouting: { istio: {} } } } }),
  );
  expect(await lines("rollout_info{")).toEqual([
    `rollout_info{${WEB},strategy="canary",traffic_router="Istio",phase="${phase}"} 1`,
  ]);
  expect((await lines("rollout_phase{")).filter((line) => line.endsWith(" 1"))).toEqual([
    expect.stringContaining(phase),
  ]);
});

const at = (seconds: number) => timestamp(seconds * 1000);
const open = { rolloutStartedAt: at(0), totalManualPauseDurationSeconds: 10 };
const finished = { ...open, finishedAt: at(100), completionStatus: "Promoted" };
const instant = { rolloutStartedAt: at(70), finishedAt: at(70), completionStatus: "FastRolledBack" };

test.each([
  ["an update in progress", open, open, []],
  ["a promotion", open, finished, [["Promoted", 100, 90, 10]]],
  ["a pass after the promotion", finished, finished, []],
  ["an update after a finished one", finished, { rolloutStartedAt: at(200) }, []],
  [
    "an update superseded in a pause",
    { ...open, manualPauseStartedAt: at(50) },
    { rolloutStartedAt: at(70) },
    [["Superseded", 70, 40, 30]],
  ],
  [
    "a rollback that ends at once",
    open,
    instant,
    [
      ["Superseded", 70, 60, 10],
      ["FastRolledBack", 0, 0, 0],
    ],
  ],
])("the durations of %s", async (_name, before, after, endings) => {
  const { passTo, lines } = exporting(rollout({ duration: before }));
  passTo(rollout({ duration: after }));
  for (const [index, kind] of ["", "progression_", "manual_pause_"].entries()) {
    const sum = `rollout_${kind}duration_seconds_sum`;
    expect(await lines(sum)).toEqual(
      endings.map(([status, ...seconds]) => `${sum}{status="${status}"} ${seconds[index]}`),
    );
  }
});

test("a pass that read a newer Rollout than the stale cache holds counts no duration", async () => {
  const { recordPass, lines } = exporting(rollout({ duration: instant }));
  const live = rollout({ duration: open });
  live.metadata.resourceVersion = "2";
  recordPass({ key: KEY, observed: { rollout: live }, seconds: 0 });
  expect(await lines("rollout_duration_seconds_count")).toEqual([]);
});

test("Events and failures, conflicts aside, are counted until the Rollout is gone", async () => {
  const { recorder, recorded, recordPass, passTo, lines } = exporting(rollout());
  const event = { type: "Normal", reason: "RolloutUpdated", message: "" };
  recorder.record(rollout(), event);
  for (const status of [409, 500]) recordPass({ key: KEY, seconds: 0, error: new ApiError(status, {}) });

  expect(recorded).toEqual([event]);
  expect(await lines("rollout_")).toEqual(
    expect.arrayContaining([
      `rollout_events_total{${WEB},type="Normal",reason="RolloutUpdated"} 1`,
      `rollout_reconcile_error{${WEB}} 1`,
      `rollout_reconcile_count{${WEB}} 2`,
    ]),
  );
  passTo(undefined);
  expect(await lines("rollout_")).toEqual([]);
});
