import { afterEach, beforeEach, expect, jest, test } from "@jest/globals";
import { aborted, sleep } from "@slipway/async";
import fc from "fast-check";
import { formatSlots, parseSlots, slotOf, SLOTS, slotsAssignedTo } from "./slots.ts";
import { elapse, replicas } from "./testing/replicas.ts";

const KEYS = Array.from({ length: 24 }, (_, index) => `shop/app-${index}`);
const keyDueTo = (member, members) => KEYS.find((key) => slotsAssignedTo(member, members).has(slotOf(key)))!;
const sharesOf = (...members) => members.map(({ ownership }) => ownership.share * SLOTS);

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

async function settled(...identities: string[]) {
  const group = replicas();
  const members = identities.map(group.join);
  await elapse(4000);
  return { ...group, members };
}

test("keys hash, and claims are written, as in every other release", () => {
  expect([slotOf("abc"), slotOf("")]).toEqual([0xba, 0xe3]);
  expect(formatSlots(new Set([0, 5, 255]))).toBe(`8${"0".repeat(61)}21`);
  expect([...parseSlots("21")]).toEqual([0, 5]);
  expect(parseSlots("not hex").size).toBe(SLOTS);
});

test("a fourth member takes its quarter, and little else moves", () => {
  const [three, four] = [
    ["a", "b", "c"],
    ["a", "b", "c", "d"],
  ];
  const kept = three.flatMap((each) =>
    [...slotsAssignedTo(each, four)].filter((slot) => slotsAssignedTo(each, three).has(slot)),
  );
  expect(four.map((each) => slotsAssignedTo(each, four).size)).toEqual([64, 64, 64, 64]);
  expect(kept.length).toBeGreaterThan(0.65 * SLOTS);
});

test("a lone replica has every key at once, and three have a third each", async () => {
  const { join } = replicas();
  const first = join("a");
  await elapse(100);
  expect(sharesOf(first)).toEqual([SLOTS]);
  const others = [join("b"), join("c")];
  await elapse(4000);
  expect(sharesOf(first, ...others).sort((a, b) => a - b)).toEqual([85, 85, 86]);
});

test.each([
  ["stopped", "stop", 0, 1000],
  ["killed", "kill", 9500, 13_500],
])("the keys of a replica that is %s are taken over", async (_how, end, notBeforeMs, withinMs) => {
  const {
    members: [a, b],
    leases,
  } = await settled("a", "b");
  b[end]();
  await elapse(notBeforeMs);
  expect(sharesOf(a)).toEqual([SLOTS / 2]);
  await elapse(withinMs - notBeforeMs);
  expect([sharesOf(a), leases.size]).toEqual([[SLOTS], 1]);
});

test("a restart under the same identity has its keys back at once", async () => {
  const {
    members: [, b],
    join,
  } = await settled("a", "b");
  b.kill();
  const again = join("b");
  await elapse(100);
  expect(sharesOf(again)).toEqual([SLOTS / 2]);
});

test.each(["refused", "hanging", "mute"])(
  "while requests are %s, it goes on for a time, stops, and recovers",
  async (link) => {
    const {
      members: [a],
    } = await settled("a");
    a.link = link;
    await elapse(6500);
    expect(sharesOf(a)).toEqual([SLOTS]);
    await elapse(2600);
    expect(sharesOf(a)).toEqual([0]);
    a.link = "up";
    await elapse(4000);
    expect(sharesOf(a)).toEqual([SLOTS]);
  },
);

test("an impaired replica gives its keys to the others, unless they are impaired too", async () => {
  const {
    members: [a, b],
  } = await settled("a", "b");
  for (const [first, second, shares] of [
    [true, false, [0, SLOTS]],
    [true, true, [SLOTS / 2, SLOTS / 2]],
    [false, true, [SLOTS, 0]],
  ]) {
    [a.isImpaired, b.isImpaired] = [first, second];
    await elapse(2000);
    expect(sharesOf(a, b)).toEqual(shares);
  }
});

test("it stops when it finds its Lease gone, and starts again under a new one", async () => {
  const {
    members: [a],
    leases,
  } = await settled("a");
  const ownerSignal = await a.ownership.pass("key", async (signal) => signal);
  leases.clear();
  await elapse(3000);
  expect([ownerSignal.aborted, sharesOf(a)]).toEqual([true, [SLOTS]]);
});

test.each([
  ["in a pass", (ownership, key, done) => void ownership.pass(key, () => aborted(done))],
  ["kept", (ownership, key, done) => ownership.keep(() => (done.aborted ? [] : [key]))],
])("a key that is %s goes to a newcomer only afterwards", async (_how, hold) => {
  const {
    members: [a],
    join,
  } = await settled("a");
  const [key, done] = [keyDueTo("b", ["a", "b"]), new AbortController()];
  hold(a.ownership, key, done.signal);
  const b = join("b");
  await elapse(60_000);
  expect([a.ownership.owns(key), sharesOf(b)]).toEqual([true, [SLOTS / 2 - 1]]);
  done.abort();
  await elapse(2000);
  expect([a.ownership.owns(key), b.ownership.owns(key)]).toEqual([false, true]);
});

test("through any joins, stops, kills and cuts, no key has two workers, and in the end each has one", async () => {
  const move = fc.record({
    who: fc.constantFrom("a", "b", "c"),
    does: fc.constantFrom("join", "join", "stop", "kill", "up", "refused", "hanging", "mute"),
    thenMs: fc.constantFrom(0, 30, 600, 2500, 11_000, 14_000),
  });
  const delays = fc.array(fc.constantFrom(1, 20, 400), { minLength: 1, maxLength: 7 });

  const property = fc.asyncProperty(
    fc.array(move, { minLength: 4, maxLength: 12 }),
    delays,
    async (moves, legs) => {
      let leg = 0;
      const { join } = replicas(() => legs[leg++ % legs.length]);
      const workers = new Map(KEYS.map((key) => [key, new Set<string>()]));
      const running = new Map();
      let overlaps = 0;

      function start(who: string) {
        const member = join(who);
        for (const [key, at] of workers) {
          void member.ownership.whileOwner(key, member.signal, async (ownerSignal) => {
            if (at.add(who).size > 1) overlaps++;
            await aborted(ownerSignal);
            await sleep(700, undefined);
            at.delete(who);
          });
        }
        running.set(who, member);
      }

      for (const { who, does, thenMs } of moves) {
        const member = running.get(who);
        if (member === undefined) start(who);
        else if (does === "stop" || does === "kill") {
          member[does]();
          void member.ended.then(() => running.get(who) === member && running.delete(who));
        } else if (does !== "join" && !member.signal.aborted) member.link = does;
        await elapse(thenMs);
      }
      for (const member of running.values()) member.link = "up";
      start("last");
      await elapse(25_000);
      const counts = [...workers.values()].map(({ size }) => size);
      for (const member of running.values()) member.stop();
      await elapse(2000);
      expect({ overlaps, counts }).toEqual({ overlaps: 0, counts: KEYS.map(() => 1) });
    },
  );
  await fc.assert(property, {
    seed: Number(process.env.PROPERTY_SEED ?? 1),
    numRuns: Number(process.env.PROPERTY_RUNS ?? 30),
  });
});
