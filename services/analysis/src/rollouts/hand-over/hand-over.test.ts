import { describe, expect, test } from "@jest/globals";
import { timestamp } from "@slipway/resources";
import { blueGreen, canary, labels, podTemplate, routed } from "../testing/manifests.ts";
import { World } from "../testing/world.ts";
import { planGiveBack } from "./give-back.ts";

const steps = [{ setWeight: 50 }, { pause: {} }];

function addDeployment(world, replicas = 8, version = "v1") {
  const spec = { replicas, selector: { matchLabels: labels }, template: podTemplate(version) };
  world.add("Deployment", { metadata: { name: "old" }, spec });
  return world;
}

function referring(scaleDown, replicas?, spec = canary({ steps })) {
  const workloadRef = { apiVersion: "apps/v1", kind: "Deployment", name: "old", scaleDown };
  return new World({ ...spec, replicas, selector: undefined, template: undefined, workloadRef });
}

const migrating = (...settings) => addDeployment(referring(...settings)).settle({ ready: false });
const sizeOf = (world) => world.get("Deployment", "old").spec.replicas;
const scaled = (world, replicas) => world.patch("Deployment", "old", { spec: { replicas } });
const released = (world) =>
  world.wait(1).patch("Deployment", "old", { spec: { template: podTemplate("v2") } });
const withReady = (world, count) =>
  world.setReady(world.all("Pod"), false).setReady(world.all("Pod").slice(0, count)).settle({ ready: false });

describe.each([
  ["a canary", canary({ steps })],
  ["a routed canary", canary({ ...routed, steps })],
  ["blue-green", blueGreen()],
])("%s takes over from a Deployment of 8", (_name, spec) => {
  test.each([
    ["progressively", undefined, [8, 7, 5, 7, 0, 0]],
    ["onsuccess", undefined, [8, 8, 8, 8, 0, 0]],
    ["progressively", 4, [8, 7, 5, 7, 0, 0]],
    ["progressively", 9, [8, 8, 6, 8, 0, 0]],
    ["progressively", 0, [8, 8, 8, 8, 8, 8]],
    ["never", 8, [8, 8, 8, 8, 8, 8]],
  ])("%s, with replicas %s", (scaleDown, replicas, sizes) => {
    const world = migrating(scaleDown, replicas, spec);
    expect([0, 1, 3, 1, Infinity, 0].map((ready) => sizeOf(withReady(world, ready)))).toEqual(sizes);
    expect(world.rollout.spec.replicas).toBe(replicas ?? 8);
  });
});

test.each([
  ["the Deployment", () => addDeployment(referring("progressively").settle())],
  [
    "scaleDown",
    () =>
      migrating(undefined)
        .settle()
        .edit({ workloadRef: { scaleDown: "onsuccess" } }),
  ],
])("without replicas, it takes the Deployment's size even if %s comes later", (_name, build) => {
  const world = build().settle({ ready: false });
  expect([world.rollout.spec.replicas, sizeOf(world)]).toEqual([8, 8]);
  expect([sizeOf(world.settle()), world.sizes()]).toEqual([0, { v1: 8 }]);
  expect(world.edit({ replicas: 1 }).settle().sizes()).toEqual({ v1: 1 });
});

test.each(["progressively", "onsuccess"])("%s waits for a revision that works", (scaleDown) => {
  const world = released(migrating(scaleDown)).settle({ ready: false });
  world.setReady(world.podsOf(world.set("v2"))).settle({ ready: false });
  expect(sizeOf(world) + world.serving(world.set("v2"))).toBeGreaterThanOrEqual(8);
  expect(sizeOf(world.editStatus({ abort: true }).settle({ ready: false }))).toBe(8);
  expect(sizeOf(world.editStatus({ abort: false }).settle().resume().settle())).toBe(0);
});

test("an autoscaler that raises the Deployment on the way raises the capacity that is kept", () => {
  const world = withReady(migrating("progressively"), 3);
  expect(sizeOf(scaled(world, 10).settle({ ready: false }))).toBe(7);
});

test("a hand-over that another controller began loses no capacity", () => {
  const world = withReady(migrating("never", 8), 3);
  scaled(world, 5).edit({ workloadRef: { scaleDown: "progressively" } });
  expect([3, 4].map((ready) => sizeOf(withReady(world, ready)))).toEqual([5, 4]);
});

test("a second Rollout leaves the Deployment to the one that has replaced it, for as long as that one stays", () => {
  const first = migrating("onsuccess").settle();
  const second = referring("onsuccess", 8).patch("Rollout", "web", { metadata: { uid: "second" } });
  second.add("Deployment", first.get("Deployment", "old"));
  function sizeAmong(rollouts) {
    for (const { action } of planGiveBack({ deployment: second.get("Deployment", "old"), rollouts }).effects)
      second.execute(action);
    return sizeOf(second.settle({ ready: false }));
  }
  expect([sizeAmong([first.rollout, second.rollout]), sizeAmong([second.rollout])]).toEqual([0, 8]);
  expect(sizeOf(second.settle())).toBe(0);
});

test("nothing is scaled down while the bus is stale", () => {
  const world = migrating("progressively");
  world.fresh = false;
  expect(sizeOf(world.settle())).toBe(8);
});

test.each([
  ["a sync scales it up", (world) => scaled(world, 8)],
  ["it is made again", (world) => addDeployment(world)],
  ["it is made again with a new template", (world) => addDeployment(world, 8, "v2")],
  ["it is scaled up in a later update", (world) => scaled(released(world).settle(), 8)],
  [
    "it is scaled up after an abort",
    (world) => scaled(released(world).settle().editStatus({ abort: true }), 8),
  ],
  [
    "it is scaled up while the Rollout is at zero",
    (world) => scaled(world.edit({ replicas: 0 }).settle(), 8),
  ],
])("the Deployment stays at zero when %s", (_name, change) => {
  const world = change(migrating("onsuccess").settle()).settle();
  expect([sizeOf(world), world.pass()]).toEqual([0, 0]);
});

test("pods with other labels do not stand in for a Deployment's", () => {
  const other = { matchLabels: { app: "other" } };
  const template = { ...podTemplate("v2"), metadata: { labels: other.matchLabels } };
  const world = migrating("onsuccess").settle();
  world.add("Deployment", { metadata: { name: "other" }, spec: { replicas: 8, selector: other, template } });
  world.edit({ workloadRef: { name: "other" } }).settle();
  expect(world.get("Deployment", "other").spec.replicas).toBe(8);
  expect(world.resume().settle().get("Deployment", "other").spec.replicas).toBe(0);
});

test.each([
  ["is deleted", (world) => world.remove("Rollout", "web"), 8],
  [
    "is being deleted",
    (world) => world.patch("Rollout", "web", { metadata: { deletionTimestamp: timestamp(0) } }),
    8,
  ],
  ["drops its workloadRef", (world) => world.edit({ workloadRef: null }), 8],
  ["refers to another", (world) => world.edit({ workloadRef: { name: "other" } }), 8],
  ["turns to never", (world) => world.edit({ workloadRef: { scaleDown: "never" } }), 8],
  ["is deleted after a sync to 12", (world) => scaled(world, 12).settle().remove("Rollout", "web"), 12],
  ["stays", (world) => world, 0],
])(
  "the Deployment gets its replicas back only once no Rollout replaces it: one that %s",
  (_name, change, size) => {
    const world = change(migrating("progressively").settle());
    const effects = () =>
      planGiveBack({ deployment: world.get("Deployment", "old"), rollouts: world.all("Rollout") }).effects;
    for (const { action } of effects()) world.execute(action);
    expect([sizeOf(world), effects()]).toEqual([size, []]);
  },
);
