import { afterEach, expect, jest, test } from "@jest/globals";
import { denial, Grants } from "./grants.ts";

const { signal } = new AbortController();
const forAnHour = async () => ({ credential: { kind: "password" }, expiresAt: Date.now() + 3_600_000 });
afterEach(() => void jest.useRealTimers());

test.each([
  ["a password until 15 minutes before it expires", forAnHour, 45 * 60_000],
  ["a denial for 30 seconds", async () => denial("no"), 30_000],
])("keeps %s", async (_name, grant, keptMs) => {
  jest.useFakeTimers();
  const [grants, exchange] = [new Grants(), jest.fn(grant)];
  const callsAfter = async (ms) => {
    jest.advanceTimersByTime(ms);
    await grants.get(["a"], exchange, signal);
    return exchange.mock.calls.length;
  };
  expect([await callsAfter(0), await callsAfter(keptMs - 1), await callsAfter(2)]).toEqual([1, 1, 2]);
});

test("callers share one exchange, which goes on when the first gives up", async () => {
  const [grants, exchange, first] = [new Grants(), jest.fn(forAnHour), new AbortController()];
  const [impatient, patient] = [first.signal, signal].map((each) => grants.get(["a"], exchange, each));
  first.abort(new Error("gave up"));
  await expect(impatient).rejects.toThrow("gave up");
  expect(await patient).toEqual({ kind: "password" });
  expect(exchange.mock.calls.map(([deadline]) => deadline.aborted)).toEqual([false]);
});
