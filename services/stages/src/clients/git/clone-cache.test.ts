import { randomBytes } from "node:crypto";
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { scratchDir } from "../../model/testing/scratch-dir.ts";
import { CloneCache } from "./clone-cache.ts";

const ROOMY = { free: 2 ** 40, total: 2 ** 40 };

/** Of 1 MiB. */
function newCache(root = join(scratchDir(), "clones")) {
  const cache = new CloneCache(root, 1);
  return {
    cache,
    root,
    keep: (project, key, { kibibytes = 1, uses = 0 } = {}) => {
      const dir = scratchDir();
      writeFileSync(join(dir, "pack"), randomBytes(kibibytes * 1024));
      return cache.keep({ project, key, dir, uses });
    },
    has: async (project, key) => (await cache.take(project, key, join(scratchDir(), "clone"))) !== undefined,
  };
}

test("a clone goes only to its own Project and key, and to one user at a time", async () => {
  const { keep, has } = newCache();
  await keep("shop", "a");
  expect([await has("bank", "a"), await has("shop", "b")]).toEqual([false, false]);
  expect(await Promise.all([has("shop", "a"), has("shop", "a")])).toEqual([true, false]);
});

test("the clone that was used longest ago makes room, and one past the limit is not kept", async () => {
  const { keep, has, root } = newCache();
  for (const key of ["a", "b", "c"]) await keep("shop", key, { kibibytes: 400 });
  await keep("shop", "huge", { kibibytes: 1100 });
  expect(readdirSync(root)).toHaveLength(2);
  expect(await Promise.all(["a", "b", "c", "huge"].map((key) => has("shop", key)))).toEqual([
    false,
    true,
    true,
    false,
  ]);
});

test("it has at most four copies of a repository, and none that is worn out", async () => {
  const { keep, root } = newCache();
  await Promise.all(Array.from({ length: 6 }, () => keep("shop", "a")));
  await keep("shop", "worn", { uses: 49 });
  expect(readdirSync(root)).toHaveLength(4);
});

test.each([
  ["stay while there is room", 2 ** 20, ROOMY, [true, true]],
  ["of a Project give way to its Promotions", 100, ROOMY, [false, true]],
  ["all go when the disk is short", 2 ** 20, { ...ROOMY, free: 2 ** 20 }, [false, false]],
])("clones %s", async (_name, room, space, expected) => {
  const { cache, keep, has } = newCache();
  await Promise.all([keep("shop", "a"), keep("bank", "a")]);
  await cache.makeRoom("shop", room, space);
  expect([await has("shop", "a"), await has("bank", "a")]).toEqual(expected);
});

test("a new process removes what the last one left", async () => {
  const { keep, root } = newCache();
  await keep("shop", "a");
  const next = newCache(root);
  await next.keep("shop", "b");
  expect([readdirSync(root).length, await next.has("shop", "a")]).toEqual([1, false]);
});

test("a clone that somebody has deleted is only a miss", async () => {
  const { keep, has, root } = newCache();
  await keep("shop", "a");
  rmSync(root, { recursive: true });
  expect(await has("shop", "a")).toBe(false);
});
