// The reconciler in the real runner, with real Lease handling and no bus.
import { readFileSync } from "node:fs";
import { afterEach, beforeEach, expect, jest, test } from "@jest/globals";
import { ClusterView } from "@slipway/cluster";
import { CACHED_KINDS } from "@slipway/install/kinds";
import { ImageBasedUpgrade, Job } from "@slipway/resources";
import { prepareReconcilers } from "@slipway/runtime";
import { pino } from "pino";
import { Registry } from "prom-client";
import { parse } from "yaml";
import { elapse, replicas } from "../../../../packages/runtime/src/sharding/testing/replicas.ts";
import { upgradeReconciler } from "./index.ts";
import { waiting } from "./report.ts";
import { standIns, STATES, upgradeAt } from "./testing/stand-ins.ts";

beforeEach(() => void jest.useFakeTimers({ doNotFake: ["queueMicrotask"] }));
afterEach(() => void jest.useRealTimers());

function running(object, member = replicas().join("a")) {
  const { world, ports, scope } = standIns(object);
  const [jobs, log, metrics] = [[], pino({ level: "silent" }), new Registry()];
  async function* pages(kind) {
    yield { items: kind === Job ? [...jobs] : kind === ImageBasedUpgrade && world.live ? [world.live] : [] };
  }
  // Fake timers do not wait for a real disk.
  ports.host.varPath = () => {
    throw Object.assign(new Error("absent"), { code: "ENOENT" });
  };
  const cluster = new ClusterView({ client: { pages }, bus: {}, log, kinds: CACHED_KINDS.ibu });
  const manager = { cluster, scope, ownership: member.ownership, log, metrics };
  void prepareReconcilers([upgradeReconciler(manager, ports, "home")], manager)(member.signal);
  const addJob = (name) =>
    jobs.push({ kind: "Job", metadata: { namespace: "home", name, uid: name, resourceVersion: "1" } });
  return { world, ports, metrics, member, addJob };
}

const preparing = () => upgradeAt("Prep", STATES.preparing);

test("creates the object when there is none", async () => {
  const { world } = running(undefined);
  await elapse(100);
  expect(world.live.status.validNextStages).toEqual(["Prep"]);
});

test("finds its Job by polling, is not woken by its own status writes, and never overlaps two passes", async () => {
  const { ports, addJob } = running(preparing());
  const steps = [];
  ports.handlers.Prep = async () => {
    if (steps.push("in") === 1) addJob("lca-prep-precache");
    await new Promise((resolve) => setTimeout(resolve, 3000));
    return waiting(`step ${steps.push("out")}`, 60_000);
  };
  await elapse(30_000);
  expect(steps).toEqual(["in", "out", "in", "out"]);
});

test("counts failing passes, which come often enough for the alert", async () => {
  const { ports, metrics } = running(preparing());
  ports.handlers.Prep = () => Promise.reject(new Error("no route"));
  const read = async (series) =>
    Number((await metrics.metrics()).split(`${series}{kind="ImageBasedUpgrade"} `)[1].split("\n")[0]);
  await elapse(30_000);
  const before = await read("slipway_pass_errors_total");
  await elapse(60_000);
  const after = await read("slipway_pass_errors_total");
  expect(await read("slipway_pass_seconds_count")).toBe(after);

  const alerts = readFileSync(new URL("../../../../deploy/chart/files/alerts.yaml", import.meta.url), "utf8");
  const { expr } = parse(alerts).groups[0].rules.find(({ alert }) => alert === "SlipwayPassesFailing");
  const [, threshold] = /rate\(slipway_pass_errors_total\[5m]\)\) > ([\d.]+)$/.exec(expr);
  expect((after - before) / 60).toBeGreaterThan(Number(threshold));
});

test.each([
  ["a", "b"],
  ["b", "a"],
])("replica %s keeps the object from %s until it ends", async (firstName, secondName) => {
  const { join } = replicas();
  const first = running(preparing(), join(firstName));
  await elapse(1000);
  const second = running(preparing(), join(secondName));
  await elapse(20_000);
  expect([first.world.handled.length > 0, second.world.handled.length > 0]).toEqual([true, false]);
  first.member.stop();
  await elapse(2000);
  expect(second.world.handled).toContain("Prep");
});

test("reads the host's copy again after it has lost its Lease", async () => {
  const { world, member } = running(preparing());
  await elapse(1000);
  member.link = "refused";
  await elapse(20_000);
  // Meanwhile another replica has aborted the upgrade, and a user has deleted the idle object.
  world.live = undefined;
  member.link = "up";
  await elapse(2000);
  expect(world.live.spec.stage).toBe("Idle");
});
