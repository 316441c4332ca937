import { afterEach, beforeEach, expect, jest, test } from "@jest/globals";
import { HostFacts } from "./facts.ts";

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

function factsOf(runningVersion) {
  const host = {
    runningVersion: jest.fn(runningVersion),
    keptData: async () => [],
    releaseKeptData: async () => true,
  };
  const [facts, changed] = [new HostFacts(host, { warn() {} }), jest.fn()];
  facts.onChange(changed);
  const versionIn = async (id) => (await facts.read({ boot: { stateroot: "demo", id } })).runningVersion;
  return { host, facts, changed, versionIn };
}

test("the version is asked for once in each boot", async () => {
  let calls = 0;
  const { versionIn, changed } = factsOf(async () => `${++calls}.0`);
  expect([await versionIn("a"), await versionIn("a"), await versionIn("b")]).toEqual(["1.0", "1.0", "2.0"]);
  expect(changed).not.toHaveBeenCalled();
});

test("a hook that fails is run again only after a minute", async () => {
  const { host, versionIn } = factsOf(async () => "1.0");
  host.runningVersion.mockRejectedValueOnce(new Error("no API"));
  expect([await versionIn("a"), await versionIn("a")]).toEqual([undefined, undefined]);
  await jest.advanceTimersByTimeAsync(60_000);
  expect(await versionIn("a")).toBe("1.0");
});

test("a slow hook is not waited for, and its answer is announced", async () => {
  const { versionIn, changed } = factsOf(() => new Promise((resolve) => setTimeout(resolve, 100_000, "1.0")));
  const first = versionIn("a");
  await jest.advanceTimersByTimeAsync(3000);
  expect([await first, await versionIn("a")]).toEqual([undefined, undefined]);
  await jest.advanceTimersByTimeAsync(100_000);
  expect([changed.mock.calls.length, await versionIn("a")]).toEqual([1, "1.0"]);
});
