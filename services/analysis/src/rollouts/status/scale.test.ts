import { expect, test } from "@jest/globals";
import { POD_HASH_LABEL } from "@slipway/resources";
import { blueGreen, canary, routed } from "../testing/manifests.ts";
import { World } from "../testing/world.ts";

const paused = (...steps) => ({ steps: [...steps, { pause: {} }] });
const ALL = () => "app=web";
const only = (version) => (world) => `app=web,${POD_HASH_LABEL} in (${world.hash(version)})`;
const active = (version) => (world) => `app=web,${POD_HASH_LABEL}=${world.hash(version)}`;

test.each([
  ["a routed canary", canary({ ...routed, ...paused({ setWeight: 10 }) }), 11, ALL],
  [
    "dynamicStableScale",
    canary({ ...routed, dynamicStableScale: true, ...paused({ setWeight: 15 }) }),
    11,
    ALL,
  ],
  [
    "a canary without traffic",
    canary({ ...routed, ...paused({ setCanaryScale: { replicas: 3 } }) }),
    13,
    only("v1"),
  ],
  ["a routed canary's scale-down delay", canary(routed), 20, only("v2")],
  ["a canary without a router", canary(paused({ setWeight: 5 })), 11, ALL],
  ["a canary that may not surge", canary({ maxSurge: 0, ...paused({ setWeight: 50 }) }), 10, ALL],
  ["a preview", blueGreen({ autoPromotionEnabled: false }), 20, active("v1")],
  ["blue-green's scale-down delay", blueGreen(), 20, active("v2")],
])(
  "/scale reports 10 replicas all through %s, and selects the pods with load",
  (_name, spec, pods, selector) => {
    const world = World.healthy({ ...spec, replicas: 10 });
    const reported = new Set();
    world.onWrite = () => () => reported.add(world.status.HPAReplicas);
    world.release("v2").settle();
    expect([world.status.replicas, world.status.selector]).toEqual([pods, selector(world)]);
    world.resume().settle().wait(31).settle();
    expect([[...reported], world.status.replicas]).toEqual([[10], 10]);
  },
);

test("an aborted canary's pods are left out until they go", () => {
  const world = World.healthy(canary({ ...routed, ...paused({ setWeight: 50 }) }))
    .release("v2")
    .settle();
  expect(world.editStatus({ abort: true }).settle().status).toMatchObject({
    replicas: 6,
    HPAReplicas: 4,
    selector: only("v1")(world),
  });
  expect(world.wait(31).settle().status.selector).toBe("app=web");
});
