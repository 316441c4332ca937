import { expect, test } from "@jest/globals";
import { withLock } from "./lock.ts";

test("a waiter that aborts leaves at once, and lets nobody past the one at work", async () => {
  const { signal } = new AbortController();
  const aborting = new AbortController();
  const order = [];
  let fail;
  const first = withLock("a", signal, () => new Promise((_resolve, reject) => (fail = reject)));
  const second = withLock("a", aborting.signal, async () => order.push("second"));
  const third = withLock("a", signal, async () => order.push("third"));

  aborting.abort(new Error("left"));
  await expect(second).rejects.toThrow("left");
  await withLock("b", signal, async () => order.push("other key"));
  await new Promise(setImmediate);
  expect(order).toEqual(["other key"]);

  fail(new Error("failed"));
  await expect(first).rejects.toThrow("failed");
  await third;
  expect(order).toEqual(["other key", "third"]);
});
