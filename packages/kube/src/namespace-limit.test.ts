import { afterEach, beforeEach, expect, jest, test } from "@jest/globals";
import { sleep } from "@slipway/async";
import { NamespaceLimit } from "./namespace-limit.ts";

beforeEach(() => void jest.useFakeTimers({ now: 0 }));
afterEach(() => void jest.useRealTimers());

const inNamespace = (name) => `/api/v1/namespaces/${name}/pods`;

test.each([
  ["a namespace's requests wait for each other", ["a", "a", "a"].map(inNamespace), 10, [0, 10, 20]],
  ["another namespace's do not", ["a", "a", "b"].map(inNamespace), 10, [0, 10, 0]],
  ["nor do those for the whole cluster", ["/api/v1/namespaces/a", "/api/v1/namespaces/a"], 10, [0, 0]],
  ["a slow request gives up its place, once", ["a", "a", "a", "a"].map(inNamespace), 300, [0, 250, 500, 750]],
])("%s", async (_name, paths, ms, expected) => {
  const limit = new NamespaceLimit(1);
  async function send() {
    const sentAt = Date.now();
    await sleep(ms, undefined);
    return sentAt;
  }
  const times = Promise.all(paths.map((path) => limit.run({ method: "GET", path }, send)));
  await jest.advanceTimersByTimeAsync(5000);
  expect(await times).toEqual(expected);
});
