import { expect, test } from "@jest/globals";
import { watchView } from "./watch.ts";

function watching(read: () => object) {
  const listeners = new Set<() => void>();
  const stop = new AbortController();
  const onChange = (listener) => {
    listeners.add(listener);
    return () => listeners.delete(listener);
  };
  const views = watchView({ read: async () => read(), onChange }, stop.signal);
  return { views, listeners, stop, next: async () => (await views.next()).value };
}

test("a reader that falls behind gets the latest view alone", async () => {
  let currentStep = 0;
  const { views, listeners, next } = watching(() => ({ currentStep }));
  expect(await next()).toEqual({ currentStep: 0 });
  while (currentStep < 50) {
    currentStep++;
    listeners.forEach((listener) => listener());
  }
  expect(await next()).toEqual({ currentStep: 50 });
  await views.return(undefined);
  expect(listeners.size).toBe(0);
});

test("a change that nothing announces is found, and the same view is not sent twice", async () => {
  const phases = ["Paused", "Paused", "Healthy"];
  const { views, next } = watching(() => ({ phase: phases.shift(), stale: true }));
  expect([await next(), await next()]).toMatchObject([{ phase: "Paused" }, { phase: "Healthy" }]);
  await views.return(undefined);
});

test("a cancelled stream ends and stops listening", async () => {
  const { views, listeners, stop, next } = watching(() => ({}));
  await next();
  const pending = views.next();
  stop.abort();
  expect([(await pending).done, listeners.size]).toEqual([true, 0]);
});
