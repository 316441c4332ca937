import { expect, test } from "@jest/globals";
import { Rollout } from "@slipway/api/analysis";
import stringWidth from "string-width";
import { coloursFor } from "../../terminal/text.ts";
import { renderRollout } from "./index.ts";

const createdAt = new Date(0);
const pods = (count: number) =>
  Array.from({ length: count }, (_, index) => ({
    name: `web-a-${index}`,
    status: "Running",
    ready: true,
    createdAt,
  }));

const metric = {
  name: "success",
  phase: "Running",
  successCondition: "result >= 0.95",
  measurements: [
    { phase: "Successful", value: "1" },
    { phase: "Failed", value: "0.949999999" },
  ],
};

function canary(change = {}, stablePods = 1) {
  return Rollout.fromPartial({
    name: "web",
    namespace: "shop",
    strategy: "Canary",
    phase: "Progressing",
    handled: true,
    replicas: { desired: 2, current: 2, updated: 1, ready: 1, available: 1 },
    currentStep: 1,
    stepCount: 3,
    setWeight: 50,
    actualWeight: 25,
    steps: [{ kind: "setWeight", detail: "50" }, { kind: "analysis", detail: "success" }, { kind: "pause" }],
    revisions: [
      {
        number: 2,
        replicaSet: "web-b",
        roles: ["canary"],
        images: ["web:2"],
        desired: 1,
        createdAt,
        pods: [{ name: "web-b-0", status: "CrashLoopBackOff", restarts: 2, createdAt }],
        experiments: [{ name: "web-b-2-0", phase: "Successful", createdAt }],
        analysisRuns: [{ name: "web-b-2-1", type: "Step", phase: "Running", createdAt, metrics: [metric] }],
      },
      {
        number: 1,
        replicaSet: "web-a",
        roles: ["stable"],
        images: ["web:1"],
        desired: 1,
        available: 1,
        createdAt,
        pods: pods(stablePods),
      },
    ],
    ...change,
  });
}

function draw(rollout: Rollout, { columns = Infinity, rows = Infinity, isTTY = false, lost = false } = {}) {
  return renderRollout(
    { value: rollout, lost },
    { columns, rows },
    { colours: coloursFor({ isTTY }, {}), now: 30_000 },
  );
}

test("a canary in the middle of its analysis", () => {
  expect(draw(canary())).toEqual([
    "Rollout   web  Canary in shop",
    "Status    ● Progressing",
    "Replicas  2 desired  2 current  1 updated  1 ready  1 available",
    "Weight    █████░░░░░░░░░░░░░░░  25 actual  50 set",
    "Steps     ✓ 1/3  setWeight 50",
    "          ● 2/3  analysis success",
    "          ○ 3/3  pause until promoted",
    "",
    "Revision 2  canary  web:2",
    "├─ ReplicaSet web-b       ● 0/1 available     30s",
    "│  └─ web-b-0             ✗ CrashLoopBackOff  30s  2 restarts",
    "├─ Experiment web-b-2-0   ✓ Successful        30s",
    "└─ AnalysisRun web-b-2-1  ● Running           30s  Step",
    "   └─ success             ● Running",
    "         pass if  result >= 0.95",
    "         latest   ✗ 0.9499…  ✓ 1",
    "Revision 1  stable  web:1",
    "└─ ReplicaSet web-a       ✓ 1/1 available     30s",
    "   └─ web-a-0             ✓ Running           30s",
  ]);
});

test.each([
  [120, 50],
  [79, 24],
  [40, 12],
  [5, 1],
])("it fits %d columns and %d rows", (columns, rows) => {
  const lines = draw(canary({ message: "a long cause ".repeat(9) }, 100), { columns, rows, isTTY: true });
  expect(lines.length).toBeLessThanOrEqual(rows);
  expect(Math.max(...lines.map((line) => stringWidth(line)))).toBeLessThanOrEqual(columns);
});

test("healthy pods give way before measurements do", () => {
  const text = draw(canary({}, 100), { columns: 79, rows: 24 }).join("\n");
  expect(text).toMatch(/CrashLoopBackOff.*latest.*and 96 more$/s);
});

test.each([
  ["the bus is stale", canary({ stale: true }), false],
  ["left to another controller: it is theirs", canary({ handled: false, scope: "it is theirs" }), false],
  ["the connection was lost", canary(), true],
])("it warns: %s", (warning, rollout, lost) => {
  expect(draw(rollout, { lost })[2]).toContain(`Warning   ${warning}`);
});

test("text from the cluster carries no control characters", () => {
  const rollout = canary({ message: "\x1b[2J", revisions: [{ images: ["\x1b]0;title\x07"] }] });
  expect(draw(rollout).join("")).not.toMatch(/\p{Cc}/u);
});

test("a waived step has no tick, and a pause says what promoting would do", () => {
  const steps = [{ kind: "analysis", detail: "success", waiver: "Inconclusive" }, { kind: "pause" }];
  const lines = draw(canary({ steps, stepCount: 2, promoteEffect: "end the pause" }));
  expect(lines).toContain("Steps     » 1/2  analysis success  waived (Inconclusive)");
  expect(lines).toContain("Promote   would end the pause");
});
