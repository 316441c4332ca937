import { expect, test } from "@jest/globals";
import { ApiError } from "@slipway/kube";
import { ReplicaSet, selects, Service } from "@slipway/resources";
import { pino } from "pino";
import { ClusterView } from "./cluster-view.ts";
import { LIVE_READS, LiveReader } from "./live-reader.ts";
import { version } from "./testing/objects.ts";

const settled = () => new Promise(setImmediate);
const log = pino({ level: "silent" });

/** Each request stays open until the test answers it. */
function heldServer() {
  const requests: { ref; answer: (object?: object) => void }[] = [];
  const client = { get: (_kind, ref) => new Promise((answer) => requests.push({ ref, answer })) };
  return { client, requests };
}

test("callers who wait share one read, and nobody gets an answer that was requested before they asked", async () => {
  const { client, requests } = heldServer();
  const reader = new LiveReader(client, { perTenant: 1 });
  const read = () => reader.get(Service, { namespace: "shop", name: "web" });
  const early = read();
  await settled();
  const late = Array.from({ length: 200 }, read);

  requests[0]!.answer(version(1));
  await settled();
  requests[1]!.answer(version(2));
  expect([await early, ...new Set(await Promise.all(late))]).toEqual([version(1), version(2)]);
  expect(requests).toHaveLength(2);
});

test("viewers take no place from passes, nor one namespace's reads from another's", async () => {
  const { client, requests } = heldServer();
  const view = new ClusterView({ client, bus: {}, log, kinds: [Service] });
  const reads = Array.from({ length: 100 }, (_, index) => [
    view.viewer.get(Service, { namespace: "busy", name: `viewed-${index}` }),
    view.get(Service, { namespace: "busy", name: `passed-${index}` }),
  ]).flat();
  reads.push(view.get(Service, { namespace: "quiet", name: "other" }));
  await settled();

  const sent = (stem: string) => requests.filter(({ ref }) => ref.name.startsWith(stem)).length;
  expect(["viewed", "passed", "other"].map(sent)).toEqual([
    LIVE_READS.viewers.perTenant,
    LIVE_READS.passes.perTenant,
    1,
  ]);
  for (; requests.length > 0; await settled()) requests.pop()!.answer();
  await Promise.all(reads);
});

/** A view whose bus is down, of a server that has these sets. */
function staleView(...sets) {
  const lists: object[] = [];
  const server = { sets, hasBeenRestored: false };
  const client = {
    get: async (_kind, { name }) => sets.find(({ metadata }) => metadata.name === name),
    create: async (_kind, draft) => draft,
    delete: async () => {},
    async *pages(_kind, options) {
      lists.push(options);
      if (server.hasBeenRestored && options.notOlderThan) throw new ApiError(504, {});
      const [key, value] = options.labelSelector?.split("=") ?? [];
      yield {
        items: sets.filter(
          ({ metadata }) => !key || selects({ matchLabels: { [key]: value } }, metadata.labels),
        ),
      };
    },
  };
  return { view: new ClusterView({ client, bus: {}, log, kinds: [ReplicaSet] }), lists, server };
}

const set = (resourceVersion: number, name: string, app: string) =>
  version(resourceVersion, { namespace: "shop", name, uid: name, labels: { app } });

test("a stale list reads what is likely, named or known, and is no older than the last write", async () => {
  const sets = [
    set(1, "labelled", "web"),
    set(2, "named", "old"),
    set(9, "known", "older"),
    set(4, "unrelated", "db"),
  ];
  const { view, lists } = staleView(...sets);
  await view.create(ReplicaSet, sets[2]);
  const likely = { selector: { matchLabels: { app: "web" } }, names: ["named", "gone"] };
  const found = await view.list(ReplicaSet, { namespace: "shop", likely });
  expect(found.map(({ metadata }) => metadata.name).toSorted()).toEqual(["known", "labelled", "named"]);
  expect(lists).toEqual([{ namespace: "shop", labelSelector: "app=web", notOlderThan: "9" }]);
});

test("a stale list leaves out what was just deleted, and a confirming one is consistent", async () => {
  const { view, lists } = staleView(set(1, "web", "web"));
  await view.delete(ReplicaSet, (await view.get(ReplicaSet, { namespace: "shop", name: "web" }))!);
  expect(await view.list(ReplicaSet)).toEqual([]);
  await view.live.list(ReplicaSet);
  expect(lists.map(({ notOlderThan }) => notOlderThan)).toEqual(["1", undefined]);
});

test("a stale list holds no second copy of what the cache has", async () => {
  const { view } = staleView(set(1, "same", "web"), set(3, "changed", "new"));
  const cached = await view.create(ReplicaSet, set(1, "same", "web"));
  await view.create(ReplicaSet, set(2, "changed", "old"));
  const [same, changed] = await view.list(ReplicaSet);
  expect(same).toBe(cached);
  expect(changed).toEqual(set(3, "changed", "new"));
});

test("a stale list follows an etcd restore", async () => {
  const { view, lists, server } = staleView(set(1, "web", "web"));
  await view.create(ReplicaSet, set(9, "lost", "web"));
  server.hasBeenRestored = true;
  expect(await view.list(ReplicaSet)).toEqual(server.sets);
  server.hasBeenRestored = false;
  await view.list(ReplicaSet);
  expect(lists.map(({ notOlderThan }) => notOlderThan)).toEqual(["9", undefined, "1"]);
});

test("an object that is set aside is listed, but is neither given to a pass nor written back", async () => {
  const spec = JSON.parse(`${'{"a":'.repeat(6000)}1${"}".repeat(6000)}`);
  const { view } = staleView({ ...set(1, "deep", "web"), spec });
  const [copy] = await view.list(ReplicaSet);
  for (const reader of [view, view.live])
    await expect(reader.get(ReplicaSet, copy.metadata)).rejects.toThrow('"deep" is set aside');
  await expect(view.patch(ReplicaSet, copy, copy.spec)).rejects.toMatchObject({ status: 422 });
});
