import { expect, jest, test } from "@jest/globals";
import { Gate } from "./gate.ts";

jest.useFakeTimers();

/** Ten tasks come at once. Resolves with the most that ran together. */
async function widthFor(taskMs: number) {
  const gate = new Gate({ min: 1, max: 4, growAfterMs: 500 });
  let [running, most] = [0, 0];
  async function task() {
    most = Math.max(most, ++running);
    await new Promise((resolve) => setTimeout(resolve, taskMs));
    running--;
  }
  const all = Promise.all(Array.from({ length: 10 }, () => gate.run(task)));
  await jest.runAllTimersAsync();
  await all;
  return most;
}

test.each([
  ["a line that keeps moving needs no second worker", 400, 1],
  ["a line that stands still gets one", 700, 2],
  ["no line gets more than the most", 60_000, 4],
])("%s", async (_name, taskMs, width) => {
  expect(await widthFor(taskMs)).toBe(width);
});

test("work that fails gives up its place", async () => {
  const gate = new Gate({ min: 1, max: 1, growAfterMs: 500 });
  await expect(gate.run(() => Promise.reject(new Error("no")))).rejects.toThrow("no");
  expect(await gate.run(async () => 1)).toBe(1);
});
