import { afterEach, beforeEach, expect, jest, test } from "@jest/globals";
import { Batcher } from "./batcher.ts";

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

function busy() {
  const sent: string[] = [];
  const batcher = new Batcher<number>((subject, version) => sent.push(`${subject}${version}`));
  for (let version = 0; version < 100; version++) batcher.add("burst", version);
  expect(sent.splice(0)).toHaveLength(100);
  return { sent, batcher };
}

test("gathers what follows a burst, and sends the last for each subject", () => {
  const { sent, batcher } = busy();
  batcher.add("a", 1);
  batcher.add("b", 1);
  batcher.add("a", 2);
  expect(sent).toEqual([]);
  jest.advanceTimersByTime(40);
  expect(sent).toEqual(["b1", "a2"]);
});

test("sends at once again after a lull", () => {
  const { sent, batcher } = busy();
  jest.advanceTimersByTime(200);
  batcher.add("a", 1);
  expect(sent).toEqual(["a1"]);
});

test("sends a full batch without waiting, and never what was discarded", () => {
  const { sent, batcher } = busy();
  for (let index = 0; index < 130; index++) batcher.add(`s${index}`, 1);
  batcher.discard();
  jest.advanceTimersByTime(1000);
  expect(sent).toHaveLength(128);
});
