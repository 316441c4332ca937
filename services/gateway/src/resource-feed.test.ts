import { PassThrough } from "node:stream";
import { expect, test } from "@jest/globals";
import { ResourceFeed } from "./resource-feed.ts";

function feeding() {
  const topic = new PassThrough({ objectMode: true });
  const feed = new ResourceFeed((signal) => (signal.addEventListener("abort", () => topic.end()), topic));
  const { signal } = new AbortController();
  async function send(...items) {
    for (const item of items) topic.write(item);
    await new Promise(setImmediate);
  }
  function open(namespace = "") {
    const items = feed.watch(namespace, signal);
    async function next() {
      const { value } = await items.next();
      return value === "synced"
        ? value
        : `${value.name}@${value.deleted ? "deleted" : value.resourceVersion}`;
    }
    return { items, next };
  }
  return { feed, topic, send, open };
}

const event = (name: string, resourceVersion: number, more = {}) => ({
  type: "event",
  event: { namespace: "shop", name, resourceVersion, ...more },
});
const gone = (name: string) => event(name, 0, { deleted: true });
const heartbeat = { type: "heartbeat" };

test("a viewer gets its namespace's objects, and is synced by a heartbeat that comes after it joined", async () => {
  const { send, open } = feeding();
  await send(event("a", 1), event("b", 2, { namespace: "other" }), event("c", 3), gone("c"), heartbeat);
  const { items, next } = open("shop");
  expect(await next()).toBe("a@1");
  await send(event("d", 4), heartbeat);
  expect([await next(), await next()]).toEqual(["d@4", "synced"]);
  await items.return(undefined);
});

test("a slow viewer is owed one event for an object, and none for one that came and went", async () => {
  const { send, open } = feeding();
  await send(event("sent", 1));
  const { items, next } = open();
  await next();
  for (let version = 2; version <= 1000; version++)
    await send(event("busy", version), event(`brief-${version}`, version), gone(`brief-${version}`));
  await send(gone("sent"), heartbeat);
  expect([await next(), await next(), await next()]).toEqual(["busy@1000", "sent@deleted", "synced"]);
  await items.return(undefined);
});

test("the reading ends with its last viewer", async () => {
  const { feed, send, open } = feeding();
  await send(event("a", 1));
  const [first, second] = [open(), open()];
  await Promise.all([first.next(), second.next()]);
  await first.items.return(undefined);
  expect(feed.isOpen).toBe(true);
  await second.items.return(undefined);
  expect(feed.isOpen).toBe(false);
});

test("a failed reading fails every viewer", async () => {
  const { topic, open } = feeding();
  const ends = Promise.allSettled([open().next(), open().next()]);
  topic.destroy(new Error("a message was lost"));
  expect((await ends).map(({ reason }) => reason.message)).toEqual([
    "a message was lost",
    "a message was lost",
  ]);
});
