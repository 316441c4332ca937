import { expect, test } from "@jest/globals";
import { timestamp } from "@slipway/resources";
import { headlinesOf, statesOf } from "./testing/applications.ts";
import { worldForEachTest } from "./testing/world.ts";

const world = worldForEachTest();
const told = () => [
  statesOf(world.deployment).includes("success"),
  headlinesOf(world.pull).includes("Healthy"),
];

test("no success is reported while the Application is OutOfSync", async () => {
  await world
    .settled("Healthy")
    .change({ status: { sync: { status: "OutOfSync" } } })
    .run();
  await world.wait(300_000);
  expect(told()).toEqual([false, false]);
  await world.change({ status: { sync: { status: "Synced" } } }).run();
  expect(told()).toEqual([true, true]);
});

test("nor on an assessment from the second in which the sync ended, which Argo CD is asked to repeat", async () => {
  const { finishedAt } = world.settled("Healthy").application.status.operationState;
  await world.change({ status: { reconciledAt: finishedAt } }).run();
  expect(told()).toEqual([false, false]);
  expect(world.application.metadata.annotations).toMatchObject({ "argocd.argoproj.io/refresh": "normal" });
  await world
    .annotate(world.deployment.url)
    .change({ status: { reconciledAt: timestamp(world.now) } })
    .run();
  expect(told()).toEqual([true, true]);
});

test("nor until the Application's Rollout has seen its new spec", async () => {
  const metadata = { namespace: "shop", name: "web", generation: 2 };
  const status = { phase: "Healthy", observedGeneration: "1" };
  world.rollouts.push({ metadata, spec: {}, status });
  await world
    .settled("Healthy")
    .health("Healthy", [{ group: "argoproj.io", kind: "Rollout", status: "Synced", ...metadata }])
    .run();
  await world.wait(60_000);
  expect(told()).toEqual([false, false]);
  status.observedGeneration = "2";
  await world.wait(10_000);
  expect(told()).toEqual([true, true]);
});
