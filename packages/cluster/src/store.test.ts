import { expect, test } from "@jest/globals";
import { keyOf, type KubeObject } from "@slipway/resources";
import fc from "fast-check";
import type { Index } from "./query.ts";
import { Store } from "./store.ts";
import { KEY, version } from "./testing/objects.ts";

type Step = (store: Store<KubeObject>) => unknown;

const published =
  (object: KubeObject): Step =>
  (store) =>
    store.publish(keyOf(object.metadata), object, object.metadata.uid);
const tombstone =
  (uid: string): Step =>
  (store) =>
    store.publish(KEY, undefined, uid);
const written =
  (object: KubeObject): Step =>
  (store) =>
    store.remember(object, 0);
const deleted =
  (object: KubeObject): Step =>
  (store) =>
    store.rememberDeleted(object, 0);
const relisted: Step = (store) => store.forgetBefore(1);

const terminating = version(3, { deletionTimestamp: "2025-01-02T00:00:00Z" });
const successor = version(5, { uid: "second" });

test.each<[string, Step[], KubeObject | undefined]>([
  ["a write outranks an older copy from the bus", [written(version(9)), published(version(8))], version(9)],
  ["a newer copy outranks a write", [written(version(9)), published(version(10))], version(10)],
  ["a late reply does not undo a newer copy", [published(version(3)), written(version(2))], version(3)],
  ["a late reply does not undo a deletion", [tombstone("first"), written(version(2))], undefined],
  ["a predecessor's tombstone spares its successor", [written(successor), tombstone("first")], successor],
  ["a deletion hides the cached copy", [published(version(1)), deleted(version(1))], undefined],
  [
    "a deletion hides a copy that is still on its way",
    [deleted(version(2)), published(version(1))],
    undefined,
  ],
  [
    "an object found gone stays gone",
    [published(version(1)), deleted(version(1)), published(version(2))],
    undefined,
  ],
  [
    "a finalizer keeps a deleted object",
    [published(version(2)), deleted(version(2)), published(terminating)],
    terminating,
  ],
  ["a late deletion spares the successor", [published(successor), deleted(version(1))], successor],
  [
    "a deletion found by a replay ends a remembered write",
    [written(version(2)), (store) => store.replace(new Map(), new Set(["first"]))],
    undefined,
  ],
  [
    "a new listing ends writes from before an etcd restore",
    [written(version(9)), published(version(2)), relisted],
    version(2),
  ],
  [
    "an object that a restore brought back can be written",
    [tombstone("first"), published(version(1)), written(version(2))],
    version(2),
  ],
])("%s", (_name, steps, expected) => {
  const store = new Store(() => {});
  for (const step of steps) step(store);
  expect(store.get(KEY)).toEqual(expected);
});

test("announces a replaced object as a deletion and a creation, and an echo not at all", () => {
  const heard: unknown[] = [];
  const store = new Store(({ before, after }) => heard.push([before?.metadata.uid, after?.metadata.uid]));
  for (const step of [written(version(1)), published(version(1)), published(successor)]) step(store);
  expect(heard).toEqual([
    [undefined, "first"],
    ["first", undefined],
    [undefined, "second"],
  ]);
});

const NAMES = ["a", "b"];
const COLOURS = ["red", "blue"];
const byColour: Index<KubeObject> = ({ metadata }) => [metadata.labels?.["colour"] ?? ""];

const action = fc.record({
  verb: fc.constantFrom("write", "delete", "deliver", "deliver", "replay"),
  name: fc.constantFrom(...NAMES),
  colour: fc.constantFrom(...COLOURS),
  ours: fc.boolean(),
});

test("under any interleaving, reads include our own writes, and indexes and listeners agree with reads", () => {
  const property = fc.property(fc.array(action, { maxLength: 40, size: "max" }), (actions) => {
    const mirror = new Map<string, KubeObject | undefined>();
    const store = new Store(({ object, after }) => mirror.set(keyOf(object.metadata), after));
    const truth = new Map<string, KubeObject>();
    const inTransit: { key: string; object: KubeObject | undefined; uid: string }[] = [];
    const ourLastWrite = new Map<string, number>();
    const deletedUids = new Set<string>();

    function deliver() {
      const event = inTransit.shift();
      if (event) store.publish(event.key, event.object, event.uid);
    }

    for (const [revision, { verb, name, colour, ours }] of actions.entries()) {
      const key = `shop/${name}`;
      const old = truth.get(key);
      const uid = old?.metadata.uid ?? `uid-${revision}`;
      if (verb === "write") {
        const object = version(revision, { name, uid, labels: { colour } });
        truth.set(key, object);
        inTransit.push({ key, object, uid });
        if (ours) store.remember(object, 0);
        if (ours) ourLastWrite.set(key, revision);
      } else if (verb === "delete" && old) {
        truth.delete(key);
        deletedUids.add(uid);
        inTransit.push({ key, object: undefined, uid });
        if (ours) store.rememberDeleted(old, 0);
        if (ours) ourLastWrite.set(key, revision);
      } else if (verb === "replay") {
        inTransit.length = 0;
        store.replace(new Map(truth), deletedUids);
      } else {
        deliver();
      }

      const seen = store.get(key);
      const seenRevision = seen ? Number(seen.metadata.resourceVersion) : Infinity;
      expect(seenRevision).toBeGreaterThanOrEqual(ourLastWrite.get(key) ?? 0);
      expect(mirror.get(key)).toEqual(seen);
      const indexed = store.list({ where: { index: byColour, values: [colour] } });
      expect(new Set(indexed)).toEqual(new Set(store.list().filter((each) => byColour(each)[0] === colour)));
    }

    while (inTransit.length > 0) deliver();
    expect(new Set(store.list({ namespace: "shop" }))).toEqual(new Set(truth.values()));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
