import { expect, test } from "@jest/globals";
import { messageFor } from "./message.ts";

const rollout = {
  metadata: { namespace: "shop", name: "web" },
  spec: { template: { spec: { containers: [{ image: "web:v2" }] } } },
};
const blame = 'Metric "errors" assessed Failed due to failed (1) > failureLimit (0)';
const abort = { reason: "RolloutAborted", message: `Rollout aborted update to revision 2: ${blame}` };
const failed = { name: "errors", phase: "Failed", measurements: [{ phase: "Failed", value: "[0.31]" }] };

function run(result = {}, metric = {}, metadata = {}) {
  return {
    metadata: { name: "web-2", creationTimestamp: "2026-01-02T00:00:00Z", ...metadata },
    spec: {
      args: [
        { name: "max", value: "0.05" },
        { name: "key", valueFrom: { secretKeyRef: { name: "s", key: "k" } } },
      ],
      metrics: [
        {
          name: "errors",
          successCondition: "result[0] < {{args.max}}",
          provider: { web: { url: "http://127.0.0.1" } },
          ...metric,
        },
      ],
    },
    status: { phase: "Failed", message: blame, metricResults: [{ ...failed, ...result }] },
  };
}

const finding = "Metric errors measured [0.31]; it passes when result[0] < 0.05";
const earlier = run(
  { measurements: [{ phase: "Failed", value: "[0.9]" }] },
  {},
  { name: "web-1", creationTimestamp: "2026-01-01T00:00:00Z" },
);

test("an abort names the Rollout, the metric, its value, its limit and the image", () => {
  expect(messageFor(rollout, abort, [run()])).toBe(
    `Rollout shop/web aborted update to revision 2: ${blame}\n${finding}\nImages: web:v2`,
  );
});

test.each([
  ["the latest of the runs that failed alike", abort, [run(), earlier], [finding]],
  ["no run for an abort by hand", { ...abort, message: "Rollout aborted update to revision 3" }, [run()], []],
  [
    "the run that an Event names",
    { reason: "AnalysisRunFailed", message: "Step Analysis Run 'web-2'" },
    [earlier, run()],
    [finding],
  ],
  [
    "the measurement that failed, not a later one",
    abort,
    [run({ measurements: [...failed.measurements, { phase: "Successful", value: "[0]" }] })],
    [finding],
  ],
  [
    "both conditions",
    abort,
    [run({}, { failureCondition: "result[0] >\n 0.2\n" })],
    [`${finding}, and fails when result[0] > 0.2`],
  ],
  [
    "the error of a metric that has no value",
    abort,
    [run({ phase: "Error", measurements: [{ phase: "Error", message: "connect ECONNREFUSED" }] })],
    ["Metric errors: connect ECONNREFUSED"],
  ],
  ["no dry run", abort, [run({ dryRun: true })], []],
])("a message cites %s", (_name, event, runs, findings) => {
  expect(messageFor(rollout, event, runs).split("\n").slice(1, -1)).toEqual(findings);
});

test("a Rollout whose template is elsewhere has no images to name", () => {
  const event = { reason: "SkipSteps", message: "Rollback to stable" };
  expect(messageFor({ ...rollout, spec: {} }, event, [])).toBe("Rollout shop/web: Rollback to stable");
});
