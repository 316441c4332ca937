import { expect, test } from "@jest/globals";
import { ApiError } from "@slipway/kube";
import type { Pod } from "@slipway/resources";
import { many, observed } from "../testing/objects.ts";
import { relabelPods } from "./apply.ts";
import { planCluster } from "./plan.ts";

const plan = planCluster(observed({ a: 0, b: 1 }, ["a-0 on cold", ...many(40, "b", "off")]), 0);

/** Against a stand-in for the cluster, which answers these pods' patches with these codes. */
async function run(rejections: Record<string, number>, isFresh = true) {
  const patched: string[] = [];
  const flight = { now: 0, most: 0 };
  async function patch(_kind: unknown, { metadata: { name } }: Pod) {
    flight.most = Math.max(flight.most, ++flight.now);
    await new Promise(setImmediate);
    flight.now--;
    if (rejections[name]) throw new ApiError(rejections[name], { message: "no" });
    patched.push(name);
  }
  const pass = { signal: new AbortController().signal, isFresh: () => isFresh };
  return { ...(await relabelPods(plan, { patch }, pass)), patched, atOnce: flight.most };
}

test("enables a bounded number at once, and disables last", async () => {
  const { patched, atOnce, isUnfinished } = await run({});
  expect([patched.length, patched.at(-1), atOnce, isUnfinished]).toEqual([41, "a-0", 16, false]);
});

test("a rejected patch is named and stops no other", async () => {
  const { patched, patchErrors } = await run({ "b-3": 403 });
  expect([patched.length, [...patchErrors]]).toEqual([40, [["b", 'failed to PATCH Pod "ns/b-3": no']]]);
});

test("a pod that has vanished or changed is no error", async () => {
  expect(await run({ "b-1": 404, "b-2": 409 })).toMatchObject({ patchErrors: new Map(), isUnfinished: true });
});

test("nothing is written to a cluster that has turned stale", async () => {
  expect((await run({}, false)).patched).toEqual([]);
});
