import { expect, test } from "@jest/globals";
import { APP_LABEL, TRAFFIC_LABEL } from "@slipway/resources";
import { drive } from "@slipway/runtime";
import { appKey } from "./app.ts";
import { trafficTargetReconciler } from "./index.ts";
import { pod, target } from "./testing/objects.ts";

const service = {
  metadata: { namespace: "ns", name: "web" },
  spec: { selector: { [TRAFFIC_LABEL]: "enabled" } },
};
const cachedTarget = target("a", "a", ["quick", 1], ["slow", 1]);
cachedTarget.metadata.labels[APP_LABEL] = "web";

/** The first pass over a newly gained app in two clusters. Live reads of the slow one wait for `slowAnswers`. */
function firstPass({ liveTarget = cachedTarget, slowAnswers = Promise.resolve(), onPatch = () => {} }) {
  const patched = [];
  const list = async ({ kind }) => ({ Service: [service], Pod: [pod("a-0 off")] })[kind] ?? [];
  const viewOf = (name) => ({
    view: {
      isFresh: () => true,
      list,
      live: { list: name === "slow" ? (kind) => slowAnswers.then(() => list(kind)) : list },
      patch: async () => (patched.push(name), onPatch()),
    },
  });
  const home = {
    isFresh: () => true,
    list: async () => [cachedTarget],
    live: { list: async () => [liveTarget] },
    patch: async () => patched.push("status"),
  };
  const events = { record() {} };
  const reconciler = trafficTargetReconciler({
    home,
    events,
    remotes: { viewOf },
    scope: { handles: () => true },
  });
  const request = { key: appKey({ namespace: "ns", name: "web" }), signal: new AbortController().signal };
  return { patched, result: drive(reconciler, { ...request, justGained: true }, { cluster: home, events }) };
}

test("a cluster that is slow to read delays no other cluster's patches", async () => {
  let onPatch;
  const slowAnswers = new Promise((resolve) => (onPatch = resolve));
  const { patched, result } = firstPass({ slowAnswers, onPatch });
  expect(await result).toMatchObject({ wrote: true });
  expect(patched).toEqual(["quick", "slow", "status"]);
});

test("a newly gained app moves no pod for weights that the API server no longer has", async () => {
  const liveTarget = { ...cachedTarget, metadata: { ...cachedTarget.metadata, generation: 2 } };
  const { patched, result } = firstPass({ liveTarget });
  expect(await result).toEqual({ wrote: false, wakeAt: expect.any(Number) });
  expect(patched).toEqual([]);
});
