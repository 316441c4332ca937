import { expect, test } from "@jest/globals";
import { ProgramError } from "@slipway/programs";
import { TaskLimitError } from "@slipway/workers/task";
import { inlineWorkers } from "@slipway/workers/testing";
import { Secrets } from "../../expressions/secrets.ts";
import { STEP_TASKS } from "../../steps/tasks.ts";
import { failureOf, maskedStatus } from "./results.ts";
import { snapshotOf } from "./tasks.ts";

const { offload } = inlineWorkers(STEP_TASKS);

test("a program's output is masked before its start is cut off", async () => {
  const secret = "hunter2-".repeat(20);
  const error = new ProgramError("helm", 1, "", `${secret} ${"x".repeat(900)}`);
  expect(error.message).toContain("hunter2");
  const { message } = await failureOf(error, new Secrets([secret]), offload);
  expect(message).toBe(`helm failed: ***** ${"x".repeat(900)}`);
});

test("masking leaves the aliases and the count of restarts alone", async () => {
  const state = { login: { user: "login", n: 1 }, "slipway/ledger": { restarts: 1 } };
  expect((await maskedStatus({ state }, new Secrets(["login", "1"]), offload, 0)).state).toEqual({
    ...state,
    login: { user: "*****", n: "*****" },
  });
});

test("a status that cannot be masked ends the Promotion, and shows none of its outputs", async () => {
  const secret = "s".repeat(100_000);
  const exhausted = () => Promise.reject(new TaskLimitError("masking secrets took more than 30 s"));
  const status = await maskedStatus({ state: { a: { secret } } }, new Secrets([secret]), exhausted, 0);
  expect(status).toMatchObject({
    phase: "Errored",
    message: "masking secrets took more than 30 s",
    state: undefined,
  });
});

test.each([
  [200, "", "has 2000 steps, and the limit is 1000"],
  [50, "x".repeat(10_000), "larger than 1.5 MiB"],
])("ten calls of a task with %d steps would not fit in a Promotion", (count, value, why) => {
  const steps = Array(10).fill({ task: { name: "t" }, vars: [{ name: "v", value }] });
  const tasks = new Map([["PromotionTask t", { spec: { steps: Array(count).fill({ uses: "fail" }) } }]]);
  expect(() => snapshotOf({ spec: { promotionTemplate: { spec: { steps } } } }, tasks)).toThrow(why);
});
