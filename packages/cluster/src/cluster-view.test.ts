import { expect, test } from "@jest/globals";
import { ApiError } from "@slipway/kube";
import { JobPod, Pod, RoutedPod, TRAFFIC_LABEL } from "@slipway/resources";
import { pino } from "pino";
import { ClusterView } from "./cluster-view.ts";

const ref = { namespace: "shop", name: "web" };
const podAt = (resourceVersion: string, labels = {}) => ({
  metadata: { ...ref, uid: "1", resourceVersion, labels },
  spec: { containers: [] },
});

/** A view that caches two subsets of pods, over a stand-in for an API server with one pod. */
function viewOf(pod) {
  const lists = [];
  const client = {
    get: async () => pod,
    patch: async () => pod,
    async *pages(_kind, options) {
      lists.push(options);
      yield { items: [pod] };
    },
  };
  const view = new ClusterView({
    client,
    bus: {},
    log: pino({ level: "silent" }),
    kinds: [RoutedPod, JobPod],
  });
  return { view, lists, client };
}

test("a pod that no subset has is still found as a Pod", async () => {
  const { view } = viewOf(podAt("5"));
  expect([await view.list(Pod, ref), await view.get(Pod, ref)]).toMatchObject([[podAt("5")], podAt("5")]);
  expect(await view.get(RoutedPod, ref)).toBeUndefined();
  expect(() => view.peek(Pod)).toThrow("not among this service's cached kinds");
});

test("a live list of a subset has the subset's selector", async () => {
  const { view, lists } = viewOf(podAt("5"));
  await view.live.list(RoutedPod, { selector: { matchLabels: { app: "web" } } });
  expect(lists).toMatchObject([{ labelSelector: `app=web,${TRAFFIC_LABEL}` }]);
});

test("a write to a pod reaches the subsets that it is in", async () => {
  const { view } = viewOf(podAt("6", { [TRAFFIC_LABEL]: "enabled" }));
  await view.patch(Pod, podAt("5"), {});
  expect([view.peek(RoutedPod).length, view.peek(JobPod).length]).toEqual([1, 0]);
});

test("a pass's list of pods is consistent unless it may lag, as a view's always may", async () => {
  const { view, lists } = viewOf(podAt("5"));
  await view.list(Pod, ref);
  await view.viewer.list(Pod, ref);
  await view.list(Pod, { ...ref, mayLag: true });
  expect(lists.map(({ notOlderThan }) => notOlderThan)).toEqual([undefined, "0", "0"]);
});

test.each([
  ["a conflict, only for a list that has it", new ApiError(409, { reason: "Conflict" }), [0, 1]],
  ["a write with no answer, for any list of its namespace", new Error("no answer"), [1, 1]],
])("an object is read again after %s", async (_name, error, expected) => {
  const pod = podAt("5", { [TRAFFIC_LABEL]: "enabled" });
  const { view, client } = viewOf(pod);
  await view.patch(Pod, pod, {});
  let reads = 0;
  Object.assign(client, { get: async () => (reads++, pod), patch: () => Promise.reject(error) });
  await expect(view.patch(Pod, pod, {})).rejects.toBe(error);

  const counts = [];
  for (const value of ["disabled", "enabled"]) {
    await view.list(RoutedPod, { namespace: "shop", selector: { matchLabels: { [TRAFFIC_LABEL]: value } } });
    counts.push(reads);
  }
  expect(counts).toEqual(expected);
});
