import { describe, expect, test } from "@jest/globals";
import { AnalysisTemplate, ReplicaSet, Rollout } from "@slipway/resources";
import { pino } from "pino";
import { drive, MAX_ROUNDS } from "./driver.ts";

const ref = { namespace: "shop", name: "web" };

/** A view whose cache says "old" of every kind, until that kind is refreshed. The API server says "new". */
function laggingView({ fresh = true } = {}) {
  const [refreshed, liveReads] = [new Set(), []];
  const readLive = async (kind) => (liveReads.push(kind.kind), "new");
  const readCached = async (kind) => (refreshed.has(kind) ? "new" : "old");
  return {
    liveReads,
    isFresh: () => fresh,
    get: readCached,
    list: readCached,
    refresh: (kind) => (refreshed.add(kind), readLive(kind)),
    live: { get: readLive, list: readLive },
  };
}

/** By default, the reconciler plans one write, which names what it read. */
function pass(parts = {}, { justGained = false, cluster = laggingView() } = {}) {
  const [applied, recorded, reports] = [[], [], []];
  const { outcomeOf = () => {}, ...overrides } = parts;
  const reconciler = {
    dependsOn: [Rollout],
    whileStale: "hold",
    observe: async ({ reader, rejections }) => ({ saw: await reader.get(Rollout, ref), rejections }),
    plan: ({ saw }) => ({ effects: [{ name: saw }] }),
    async apply(effect) {
      applied.push(effect.name);
      return outcomeOf(effect);
    },
    subjectOf: () => "the subject",
    afterPass: (report) => reports.push(report),
    ...overrides,
  };
  const request = { key: "shop/web", signal: new AbortController().signal, log: pino({ level: "silent" }) };
  const events = { record: (...args) => recorded.push(args) };
  const result = drive(reconciler, { ...request, justGained }, { cluster, events });
  return { result, applied, recorded, reports, cluster };
}

const irreversible = ({ saw }) => ({ effects: [{ name: saw }], irreversible: true });

describe("while an input is stale", () => {
  test("a reconciler that holds does nothing", async () => {
    const { result, applied } = pass({}, { cluster: laggingView({ fresh: false }) });
    expect(await result).toEqual({ wrote: false });
    expect(applied).toEqual([]);
  });

  test.each([true, false])("one that polls is told whether its inputs are fresh: %s", async (fresh) => {
    const parts = { whileStale: "poll", observe: async ({ isFresh }) => ({ saw: isFresh() }) };
    const { result, applied } = pass(parts, { cluster: laggingView({ fresh }) });
    await result;
    expect(applied).toEqual([fresh]);
  });

  test("another cluster's freshness is its own", async () => {
    const remote = laggingView({ fresh: false });
    const { result, applied } = pass({
      observe: async ({ isFresh }) => ({ saw: [isFresh(), isFresh(remote)] }),
    });
    await result;
    expect(applied).toEqual([[true, false]]);
  });
});

describe("live confirmation", () => {
  test.each([
    ["an ordinary write trusts the cache", {}, false, ["old"], []],
    [
      "an irreversible plan is made again from live inputs",
      { plan: irreversible },
      false,
      ["new"],
      ["Rollout"],
    ],
    ["so is the first write for a newly gained key", {}, true, ["new"], ["Rollout"]],
    [
      "a reconciler that always reads live does so from the start",
      { whileStale: "live" },
      false,
      ["new"],
      ["Rollout"],
    ],
    ["and needs no second read", { whileStale: "live", plan: irreversible }, true, ["new"], ["Rollout"]],
    ["a newly gained key that needs nothing costs no read", { plan: () => ({ effects: [] }) }, true, [], []],
    [
      "nor does one whose effect writes nothing",
      { plan: ({ saw }) => ({ effects: [{ name: saw, writes: false }] }) },
      true,
      ["old"],
      [],
    ],
    [
      "an effect that the live inputs do not call for is dropped",
      { plan: ({ saw }) => (saw === "old" ? irreversible({ saw }) : { effects: [] }) },
      false,
      [],
      ["Rollout"],
    ],
  ])("%s", async (_name, parts, justGained, expected, liveReads) => {
    const { result, applied, cluster } = pass(parts, { justGained });
    await result;
    expect(applied).toEqual(expected);
    expect(cluster.liveReads).toEqual(liveReads);
  });

  test("covers lists, and other clusters", async () => {
    const remote = laggingView();
    const observe = async ({ reader, readerOf }) => ({
      saw: [await reader.list(ReplicaSet), await readerOf(remote).list(ReplicaSet)],
    });
    const { result, applied } = pass({ observe, plan: irreversible });
    await result;
    expect(applied).toEqual([["new", "new"]]);
  });

  test("reads only what the reconciler names, where it does", async () => {
    const { result, applied, cluster } = pass({
      observe: async ({ reader }) => ({
        saw: await Promise.all([Rollout, AnalysisTemplate, ReplicaSet].map((kind) => reader.list(kind))),
      }),
      plan: irreversible,
      confirmationOf: () => ({ objects: [[Rollout, ref]], kinds: [AnalysisTemplate] }),
    });
    await result;
    expect(applied).toEqual([["new", "new", "old"]]);
    expect(cluster.liveReads).toEqual(["Rollout", "AnalysisTemplate"]);
  });

  test("ends the pass if the object has gone", async () => {
    const observe = async ({ reader }) => ((await reader.get(Rollout, ref)) === "old" ? {} : undefined);
    const { result, applied } = pass({ observe, plan: irreversible });
    expect(await result).toEqual({ wrote: false });
    expect(applied).toEqual([]);
  });
});

describe("an effect's outcome", () => {
  test("a reply is planned with, and is asked for again after a confirmation", async () => {
    const { result, applied } = pass({
      plan: ({ saw, answer }) =>
        answer ? irreversible({ saw: `${saw}, ${answer}` }) : { effects: [{ name: `ask ${saw}` }] },
      outcomeOf: ({ name }) => (name.startsWith("ask") ? { reply: { answer: `${name}: yes` } } : undefined),
    });
    await result;
    expect(applied).toEqual(["ask old", "ask new", "new, ask new: yes"]);
  });

  test("a rejection drops the rest of the plan, and lasts for the pass", async () => {
    const { result, applied } = pass({
      plan: ({ rejections }) => ({
        effects: ["a", "b", "status"].filter((name) => !rejections.includes(name)).map((name) => ({ name })),
      }),
      outcomeOf: ({ name }) => (name === "status" ? undefined : { rejection: name }),
    });
    await result;
    expect(applied).toEqual(["a", "b", "status"]);
  });

  test.each([{ reply: {} }, { rejection: "no" }])("%j cannot keep a pass going", async (outcome) => {
    const { result, applied } = pass({ outcomeOf: () => outcome });
    await expect(result).rejects.toThrow(`the plan did not settle in ${MAX_ROUNDS} rounds`);
    expect(applied).toHaveLength(MAX_ROUNDS);
  });

  test("a time to wake ends the pass, and replaces the plan's", async () => {
    const { result, applied } = pass({
      plan: () => ({ effects: [{ name: "a" }, { name: "b" }], wakeAt: 9 }),
      outcomeOf: () => ({ wakeAt: 5 }),
    });
    expect(await result).toEqual({ wakeAt: 5, wrote: true });
    expect(applied).toEqual(["a"]);
  });
});

test("Events are recorded only for effects that succeeded", async () => {
  const error = new Error("no answer");
  const names = (rejections) => (rejections.length > 0 ? ["done", "failed", "skipped"] : ["rejected"]);
  const { result, recorded, reports } = pass({
    plan: ({ rejections }) => ({
      effects: names(rejections).map((name) => ({ name, events: [{ reason: name }] })),
    }),
    outcomeOf({ name }) {
      if (name === "failed") throw error;
      return name === "rejected" ? { rejection: name } : undefined;
    },
  });
  await expect(result).rejects.toBe(error);
  expect(recorded).toEqual([["the subject", { reason: "done" }]]);
  expect(reports).toMatchObject([{ key: "shop/web", observed: { saw: "old" }, error }]);
});

test("an Event can be about another object, and go to the reconciler's own recorder", async () => {
  const own = [];
  const { result, recorded } = pass({
    plan: () => ({ effects: [{ events: [{ reason: "Created", about: "a child" }] }] }),
    recorder: { record: (...args) => own.push(args) },
  });
  await result;
  expect([own, recorded]).toEqual([[["a child", { reason: "Created" }]], []]);
});

test("a plan's error fails the pass after its effects are applied", async () => {
  const error = new Error("the router is down");
  const { result, applied } = pass({ plan: () => ({ effects: [{ name: "status" }], error }) });
  await expect(result).rejects.toBe(error);
  expect(applied).toEqual(["status"]);
});

test.each([
  ["a write", {}, true],
  ["an effect that writes nothing", { writes: false }, false],
])("reports %s to the runner", async (_name, effect, wrote) => {
  const { result } = pass({ plan: () => ({ effects: [effect], wakeAt: 9 }) });
  expect(await result).toEqual({ wakeAt: 9, wrote });
});

test.each([
  ["trusts the cache", false, true, "old"],
  ["confirms its first write for a newly gained key", true, true, "new"],
  ["that writes nothing leaves the key newly gained", true, false, "old"],
])("a subpass %s", async (_name, justGained, writes, saw) => {
  const part = {
    observe: async ({ reader }) => ({ saw: await reader.get(Rollout, ref) }),
    plan: ({ done }) => ({ effects: done ? [] : [{ writes }] }),
    apply: async () => ({ reply: { done: true } }),
  };
  const results = [];
  const parts = {
    plan: () => ({ effects: [{ writes: false }] }),
    apply: async (_effect, _observed, { subpass }) => void results.push(await subpass(part)),
  };
  expect(await pass(parts, { justGained }).result).toEqual({ wrote: writes });
  expect(results).toEqual([{ saw, done: true }]);
});
