import { afterEach, expect, jest, test } from "@jest/globals";
import { ApiError } from "@slipway/kube";
import { JobPod, Pod, RoutedPod, TRAFFIC_LABEL } from "@slipway/resources";
import { pino } from "pino";
import { ClusterView } from "./cluster-view.ts";

const ref = { namespace: "shop", name: "web" };
const podAt = (resourceVersion: string, labels = {}) => ({
  metadata: { ...ref, uid: "1", resourceVersion, labels },
  spec: { containers: [] },
});

afterEach(() => void jest.useRealTimers());

/** A view that caches two subsets of pods, over a stand-in for an API server with one pod. */
function viewOf(pod, { newest = Infinity } = {}) {
  const lists = [];
  const client = {
    get: async () => pod,
    patch: async () => pod,
    async *pages(_kind, options) {
      lists.push(options);
      if (Number(options.notOlderThan) > newest) throw new ApiError(504, {});
      yield { items: [pod] };
    },
  };
  const view = new ClusterView({
    client,
    bus: {},
    log: pino({ level: "silent" }),
    kinds: [RoutedPod, JobPod],
  });
  return { view, lists, versions: () => lists.map(({ notOlderThan }) => notOlderThan) };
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

test("a write to a pod reaches the subsets that it is in, and every later list", async () => {
  const { view, versions } = viewOf(podAt("6", { [TRAFFIC_LABEL]: "enabled" }));
  await view.patch(Pod, podAt("5"), {});
  expect([view.peek(RoutedPod).length, view.peek(JobPod).length]).toEqual([1, 0]);
  await view.list(Pod, ref);
  expect(versions()).toEqual(["6"]);
});

test("after a write with no version, as an eviction is, its namespace is listed from etcd for a while", async () => {
  jest.useFakeTimers();
  const { view, versions } = viewOf(podAt("5"));
  view.invalidate(Pod, ref);
  await view.list(Pod, ref);
  await view.list(Pod, { namespace: "other" });
  jest.advanceTimersByTime(5000);
  await view.list(Pod, ref);
  expect(versions()).toEqual([undefined, "5", "5"]);
});

test("a version that an etcd restore has undone is given up", async () => {
  const { view, versions } = viewOf(podAt("9"), { newest: 5 });
  await view.patch(Pod, podAt("8"), {});
  expect(await view.list(Pod, ref)).toHaveLength(1);
  expect(versions()).toEqual(["9", undefined]);
});
