import fc from "fast-check";
import { FairQueue } from "./fair-queue.ts";

const settle = () => new Promise(setImmediate);

/** Jobs are named after their tenant, as in "a1", and run until they are finished by name. */
function queueOf(options) {
  const queue = new FairQueue(options);
  const running = new Map();
  const started = [];
  const add = (name, signal?) =>
    queue.run(
      name[0],
      () => new Promise((resolve) => running.set(name, resolve) && started.push(name)),
      signal,
    );
  async function finish(name) {
    running.get(name)();
    running.delete(name);
    await settle();
  }
  return { add, finish, started, running };
}

test("tenants take turns, however many jobs the first has queued", async () => {
  const { add, finish, started } = queueOf({ concurrency: 1, perTenant: 1 });
  for (const name of ["a1", "a2", "a3", "b1", "b2", "c1"]) void add(name);
  await settle();
  for (let index = 0; index < 6; index++) await finish(started[index]);
  expect(started).toEqual(["a1", "b1", "c1", "a2", "b2", "a3"]);
});

test("a tenant at its limit leaves room for another", async () => {
  const { add, started } = queueOf({ concurrency: 3, perTenant: 2 });
  for (const name of ["a1", "a2", "a3", "b1"]) void add(name);
  await settle();
  expect(started).toEqual(["a1", "a2", "b1"]);
});

test("a job whose signal aborts while it waits never starts", async () => {
  const { add, finish, started } = queueOf({ perTenant: 1 });
  const cancel = new AbortController();
  void add("a1");
  const waiting = add("a2", cancel.signal);
  void add("a3");
  cancel.abort(new Error("cancelled"));
  await expect(waiting).rejects.toThrow("cancelled");
  await expect(add("a4", cancel.signal)).rejects.toThrow("cancelled");
  await finish("a1");
  expect(started).toEqual(["a1", "a3"]);
});

test("a job that fails gives up its place", async () => {
  const queue = new FairQueue({ perTenant: 1 });
  await expect(queue.run("a", () => Promise.reject(new Error("failed")))).rejects.toThrow("failed");
  expect(await queue.run("a", async () => "ran")).toBe("ran");
});

test("the limits always hold, and no job waits while it could run", async () => {
  const actions = fc.array(fc.oneof(fc.constantFrom("a", "b", "c"), fc.nat(5)), { maxLength: 30 });
  const property = fc.asyncProperty(actions, async (history) => {
    const { add, finish, running } = queueOf({ concurrency: 3, perTenant: 2 });
    const unfinished = { a: 0, b: 0, c: 0 };
    for (const [index, action] of history.entries()) {
      const finished = [...running.keys()][action];
      if (typeof action === "string") {
        unfinished[action]++;
        void add(`${action}${index}`);
      } else if (finished) {
        unfinished[finished[0]]--;
        await finish(finished);
      }
      await settle();
      const allowed = Object.values(unfinished).reduce((sum, count) => sum + Math.min(count, 2), 0);
      expect(running.size).toBe(Math.min(allowed, 3));
      for (const tenant of "abc")
        expect([...running.keys()].filter((name) => name[0] === tenant).length).toBeLessThanOrEqual(2);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});
