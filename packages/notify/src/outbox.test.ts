import { afterEach, beforeEach, expect, jest, test } from "@jest/globals";
import { SendError } from "@slipway/http";
import { Outbox } from "./outbox.ts";

const down = { cause: "down", isRetryable: true };

beforeEach(() => void jest.useFakeTimers({ now: 0 }));
afterEach(() => void jest.useRealTimers());

function setUp(limits = {}) {
  const stop = new AbortController();
  const outbox = new Outbox(stop.signal, limits);
  const [attempts, settled] = [[], []];
  /** The address is `service/recipient`. */
  function add(name, address, errorAt = (_attempt) => undefined) {
    const [service, recipient] = address.split("/");
    let count = 0;
    outbox.add({
      to: { service, recipient },
      async attempt() {
        attempts.push(Date.now());
        const error = errorAt(count++);
        if (error) throw new SendError(error.cause, error);
      },
      settle: (cause) => settled.push(cause ? `${name}: ${cause}` : name),
    });
  }
  return { stop, outbox, add, attempts, settled };
}

test("a recipient's messages keep their order through retries, and hold up nobody else", async () => {
  const { add, settled } = setUp();
  add("first", "s/a", (attempt) => (attempt < 3 ? down : undefined));
  add("second", "s/a");
  add("other", "s/b");
  await jest.runAllTimersAsync();
  expect(settled).toEqual(["other", "first", "second"]);
});

test("waits grow to a minute, and end after an hour", async () => {
  const { add, attempts, settled } = setUp();
  add("notification", "s/a", () => down);
  await jest.runAllTimersAsync();
  const waits = attempts.slice(1).map((at, index) => at - attempts[index]);
  expect(waits.slice(0, 6)).toEqual(waits.slice(0, 6).toSorted((a, b) => a - b));
  expect(waits[0]).toBeLessThanOrEqual(1000);
  expect(Math.ceil(Math.max(...waits) / 20_000)).toBe(3);
  expect(Math.ceil(attempts.at(-1) / 60_000)).toBe(60);
  expect(settled).toEqual(["notification: down"]);
});

test.each([
  ["Retry-After is honoured", { ...down, retryAfterMs: 90_000 }, [0, 90_000], "notification"],
  ["one that is too long ends it", { ...down, retryAfterMs: 1e12 }, [0], "notification: down"],
  ["a rejection is not retried", { cause: "no", isRetryable: false }, [0], "notification: no"],
])("%s", async (_name, error, times, outcome) => {
  const { add, attempts, settled } = setUp();
  add("notification", "s/a", (attempt) => (attempt === 0 ? error : undefined));
  await jest.runAllTimersAsync();
  expect([attempts, settled]).toEqual([times, [outcome]]);
});

test("a full queue drops its oldest waiting message, and leaves other services their room", async () => {
  const { add, settled } = setUp({ maxForRecipient: 2, maxForService: 3 });
  for (const [index, address] of ["s/a", "s/a", "s/a", "s/b", "s/c", "t/a"].entries())
    add(`${index}`, address);
  await jest.runAllTimersAsync();
  add("6", "s/c");
  await jest.runAllTimersAsync();
  const full = ": too many messages are waiting";
  expect(settled.toSorted((a, b) => a.localeCompare(b))).toEqual([
    "0",
    `1${full}`,
    "2",
    "3",
    `4${full}`,
    "5",
    "6",
  ]);
});

test("stopping gives up on what waits", async () => {
  const { add, stop, outbox, settled } = setUp();
  add("notification", "s/a", () => down);
  stop.abort();
  await outbox.flush();
  expect(settled).toEqual(["notification: the service stopped"]);
});
