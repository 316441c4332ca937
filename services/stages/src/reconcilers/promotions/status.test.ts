import { describe, expect, test } from "@jest/globals";
import { inlineWorkers } from "@slipway/workers/testing";
import { Secrets } from "../../expressions/secrets.ts";
import { STEP_TASKS } from "../../steps/tasks.ts";
import { resultIfSkipped } from "./attempt.ts";
import { actorIn } from "./ctx.ts";
import { evaluatorOf } from "./scope.ts";
import { begin, conclude, deadlineOf, finish, isUpToDate, record, shortened, startOver } from "./status.ts";

const step = (as: string, more = {}) => ({ as, uses: "compose-output", ...more });
const ok = (output?) => ({ status: "Succeeded", output }) as const;
const failed = { status: "Failed", message: "no" } as const;
const passing = { ...failed, mayPass: true };
const error = { status: "Errored", message: "boom", terminal: false } as const;
const waiting = (pollMs?) => ({ status: "Running", message: "waiting", pollMs }) as const;
const after = (...attempts) =>
  attempts.reduce((status, [each, result]) => record(status, each, result, { now: 0 }).status, {});

const patient = step("a", { retry: { errorThreshold: 3 } });

test.each([
  ["polls every five minutes by default", {}, step("a"), waiting(), Infinity, "Running", 300_000],
  ["polls no faster than the floor", {}, step("a"), waiting(1), Infinity, "Running", 10_000],
  ["wakes at the deadline", {}, step("a"), waiting(), 7, "Running", 7],
  ["times out at the deadline", {}, step("a"), waiting(), 0, "Errored", undefined],
  ["accepts a success that comes late", {}, step("a"), ok(), 0, "Succeeded", undefined],
  ["does not retry by default", {}, step("a"), error, Infinity, "Errored", undefined],
  ["retries an error", {}, patient, error, Infinity, "Running", 1000],
  ["backs off", after([patient, error]), patient, error, Infinity, "Running", 2000],
  [
    "gives up at the threshold",
    after([patient, error], [patient, error]),
    patient,
    error,
    Infinity,
    "Errored",
    undefined,
  ],
  [
    "counts only errors in a row",
    after([patient, error], [patient, error], [patient, waiting()]),
    patient,
    error,
    Infinity,
    "Running",
    1000,
  ],
  [
    "never retries a terminal error",
    {},
    patient,
    { ...error, terminal: true },
    Infinity,
    "Errored",
    undefined,
  ],
  ["never retries a failure", {}, patient, failed, Infinity, "Failed", undefined],
  ["retries a failure that may pass", {}, patient, passing, Infinity, "Running", 1000],
  ["retries it until a timeout", {}, step("a", { retry: { timeout: "1m" } }), passing, 9000, "Running", 1000],
  [
    "fails at the threshold",
    after([patient, passing], [patient, passing]),
    patient,
    passing,
    Infinity,
    "Failed",
    undefined,
  ],
  [
    "refuses an output that cannot be stored",
    {},
    step("a"),
    ok({ a: "x".repeat(300_000) }),
    Infinity,
    "Errored",
    undefined,
  ],
])("a step %s", (_name, before, each, result, deadline, status, wakeAt) => {
  const moved = record(before, each, result, { now: 0, deadline });
  expect([moved.status.stepExecutionMetadata?.map((one) => one.status), moved.wakeAt]).toEqual([
    [status],
    wakeAt,
  ]);
});

test("a step gets its whole timeout, though its start is stored in seconds", () => {
  expect(deadlineOf(begin({}, step("a"), 1999), 5000)).toBeGreaterThanOrEqual(6999);
  expect(deadlineOf(begin({}, step("a"), 1999), 0)).toBe(Infinity);
});

test.each([
  [
    [
      [step("a"), ok()],
      [step("b"), { status: "Skipped" }],
    ],
    "Succeeded",
    undefined,
  ],
  [
    [
      [step("a"), failed],
      [step("b"), ok()],
    ],
    "Failed",
    "step a: no",
  ],
  [
    [
      [step("a"), failed],
      [step("b"), error],
    ],
    "Errored",
    "step b: boom",
  ],
  [[[step("a", { continueOnError: true }), error]], "Succeeded", undefined],
])("the worst step decides the phase (%#)", (attempts, phase, message) => {
  expect(conclude(after(...attempts), 0)).toMatchObject({ phase, message });
});

test("an abort ends the running step and no other", () => {
  const aborted = finish(after([step("a"), ok()], [step("b"), waiting()]), "Aborted", "stop", 0);
  expect(aborted).toMatchObject({
    phase: "Aborted",
    currentStep: 1,
    stepExecutionMetadata: [{ status: "Succeeded" }, { status: "Aborted", message: "stop" }],
  });
});

describe("expressions", () => {
  const status = after(
    [step("first"), ok({ n: 1 })],
    [step("t::one"), ok({ n: 2 })],
    [step("t::two", { uses: "http", continueOnError: true }), { ...failed, output: { m: 3 } }],
  );
  const promotion = {
    metadata: { namespace: "shop", name: "p" },
    spec: { stage: "test", vars: [{ name: "where", value: "${{ ctx.project }}/${{ ctx.stage }}" }] },
  };
  const context = { settings: {}, cluster: { peekAt: () => undefined }, workers: inlineWorkers(STEP_TASKS) };
  const stage = { spec: { requestedFreight: [] } };
  const subject = (each, at = status) => ({
    step: each,
    promotion,
    status: at,
    stage,
    secrets: new Secrets(),
  });
  const valueOf = async (source, each, at?) =>
    (await evaluatorOf(subject(each, at), context).render([`\${{ ${source} }}`]))[0].value;

  test.each([
    [step("last"), "[vars.where, ctx.meta.step.alias]", ["shop/test", "last"]],
    [step("last"), "outputs.t", { n: 2 }],
    [step("last"), "[status('first'), status('one'), success(), failure()]", ["Succeeded", "", true, false]],
    [step("t::three"), "[task.outputs.one.n, task.outputs.first, outputs.first.n]", [2, null, 1]],
    [step("t::three"), "[status('two'), status('first')]", ["Failed", ""]],
    [step("last", { vars: [{ name: "where", value: "${{ outputs.first.n }}" }] }), "vars.where", 1],
  ])("of %j see %s", async (each, source, expected) => {
    expect(await valueOf(source, each)).toEqual(expected);
  });

  test("see no output from before a start over, which the step itself still has", async () => {
    const again = startOver(status, "why", 0);
    expect(await valueOf("outputs", step("first"), again)).toEqual({});
    expect(again).toMatchObject({ currentStep: 0, state: { first: { n: 1 } } });
  });

  test.each([
    ["false", { status: "Skipped" }],
    ["${{ 1 }}", { status: "Errored", message: expect.stringContaining("must give a boolean") }],
  ])("in the condition %s give %j", async (condition, result) => {
    expect(await resultIfSkipped(subject(step("a", { if: condition })), context)).toMatchObject(result);
  });

  test.each([
    ["repeat('[', 60) + repeat(']', 60)", "nested more than 50 deep"],
    ["repeat('x', 900000) }}".concat("${{ repeat('x', 900000) }}".repeat(4), "${{ 1"), "more than 8 MiB"],
  ])("may not give too much (%#)", async (source, why) => {
    await expect(valueOf(source, step("a"))).rejects.toThrow(why);
  });
});

describe("starting over", () => {
  const afterOneStep = (status) => record(status, step("a"), ok({}), { now: 0 }).status;
  const restarted = (status) => startOver(afterOneStep(status), "its files are gone", 0);

  test("ends the Promotion the fourth time, saying why", () => {
    const third = restarted(restarted(restarted({ phase: "Running" })));
    expect(third).toMatchObject({ phase: "Running", stepExecutionMetadata: [] });
    expect(restarted(third)).toMatchObject({
      phase: "Errored",
      message: "the Promotion has started over 3 times, and would have to again: its files are gone",
    });
  });

  test("does not count while the first step waits", () => {
    const status = after([step("a"), waiting()]);
    expect(startOver(status, "why", 0)).toEqual(status);
  });

  test.each([
    ["what it has not stored yet", afterOneStep({}), {}, true],
    ["a start over that it has not stored yet", restarted({}), afterOneStep({}), true],
    ["a step behind another replica", {}, afterOneStep({}), false],
    ["where another replica has started over", afterOneStep({}), afterOneStep(restarted({})), false],
  ])("a replica goes on from %s: %#", (_name, known, stored, expected) => {
    expect(isUpToDate(known, stored)).toBe(expected);
  });
});

test("a thousand long messages fit in a status", () => {
  const stepExecutionMetadata = Array(1000).fill({ message: "é".repeat(5000) });
  expect(Buffer.byteLength(JSON.stringify(shortened({ stepExecutionMetadata })))).toBeLessThan(200_000);
});

test.each([
  ["email:ada@example.com", "ada@example.com"],
  ["ada", "ada"],
  ["kubernetes:system:serviceaccount:ci:robot", "kubernetes:system:serviceaccount:ci:robot"],
  ["unknown actor", ""],
  [undefined, ""],
])("the actor %j is %j to an expression", (annotation, actor) => {
  expect(actorIn(annotation)).toBe(actor);
});
