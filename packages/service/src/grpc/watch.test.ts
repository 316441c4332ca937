import { expect, test } from "@jest/globals";
import { SharedViews } from "./watch.ts";

function watching(read: () => object) {
  const listeners = new Set<() => void>();
  const stop = new AbortController();
  const onChange = (listener) => {
    listeners.add(listener);
    return () => listeners.delete(listener);
  };
  const shared = new SharedViews();
  function open(name = "web") {
    const views = shared.watch({ name }, { read: async () => read(), onChange }, stop.signal);
    return { views, next: async () => (await views.next()).value };
  }
  return { open, listeners, stop };
}

const settled = () => new Promise(setImmediate);

test("a reader that falls behind gets the latest view alone", async () => {
  let currentStep = 0;
  const { open, listeners, stop } = watching(() => ({ currentStep }));
  const [slow, quick] = [open(), open()];
  expect([await slow.next(), await quick.next()]).toEqual([{ currentStep: 0 }, { currentStep: 0 }]);
  while (currentStep < 3) {
    currentStep++;
    listeners.forEach((listener) => listener());
    expect(await quick.next()).toEqual({ currentStep });
  }
  expect(await slow.next()).toEqual({ currentStep: 3 });
  stop.abort();
});

test("200 viewers of a key share its reads, until the last has left", async () => {
  let reads = 0;
  const { open, listeners } = watching(() => ({ reads: ++reads }));
  const viewers = Array.from({ length: 200 }, () => open());
  const seen = await Promise.all(viewers.map(({ next }) => next()));
  expect([new Set(seen).size, listeners.size]).toEqual([1, 1]);
  for (const { views } of viewers) await views.return(undefined);
  await settled();
  expect(listeners.size).toBe(0);
});

test("a viewer who joins is not shown a view from before that", async () => {
  let phase = "Paused";
  const { open, stop } = watching(() => ({ phase }));
  await open().next();
  phase = "Healthy";
  expect(await open().next()).toEqual({ phase: "Healthy" });
  stop.abort();
});

test("a change that nothing announces is found, and the same view is not sent twice", async () => {
  const phases = ["Paused", "Paused", "Healthy"];
  const { views, next } = watching(() => ({ phase: phases.shift(), stale: true })).open();
  expect([await next(), await next()]).toMatchObject([{ phase: "Paused" }, { phase: "Healthy" }]);
  await views.return(undefined);
});

test("a failed read ends the stream of every viewer, and the next one starts afresh", async () => {
  let isGone = true;
  const { open, stop } = watching(() => (isGone ? Promise.reject(new Error("gone")) : {}));
  const ends = await Promise.allSettled([open().next(), open().next()]);
  expect(ends).toMatchObject([{ reason: { message: "gone" } }, { reason: { message: "gone" } }]);
  isGone = false;
  expect(await open().next()).toEqual({});
  stop.abort();
});

test("a cancelled stream ends and stops listening", async () => {
  const { open, listeners, stop } = watching(() => ({}));
  const { views, next } = open();
  await next();
  const pending = views.next();
  stop.abort();
  expect((await pending).done).toBe(true);
  await settled();
  expect(listeners.size).toBe(0);
});
