import { describe, expect, test } from "@jest/globals";
import { ClusterNode, LCA } from "@slipway/resources";
import { standIns, STATES, TARGET, upgradeAt } from "../upgrades/testing/stand-ins.ts";
import { clusterErrors } from "./health.ts";
import { stageHandlers } from "./index.ts";
import { PREP_STARTED_ANNOTATION } from "./job-manifests.ts";
import { jobProgress, nextPrepStep, prepOptions } from "./prep-plan.ts";
import { templatesOf, checkRun } from "./verification.ts";

const having = (name, ...types) => ({
  metadata: { name, annotations: { [PREP_STARTED_ANNOTATION]: "now" } },
  status: { conditions: types.map((type) => ({ type, status: "True" })) },
});
const annotated = (annotations) => upgradeAt("Prep", [], { annotations });

function staged(object, booted = "demo") {
  const recorded = [];
  const stagePorts = {
    client: {
      get: async () => undefined,
      delete: async () => {},
      list: async (kind) => (kind === ClusterNode ? [having("node", "Ready")] : []),
    },
    events: { record: (_object, event) => recorded.push(event) },
    requestedReboots: new Set(),
  };
  const handlers = (host) => stageHandlers({ ...stagePorts, host });
  return {
    ...standIns(object, { booted, record: { from: "demo", to: TARGET }, handlers }),
    stagePorts,
    recorded,
  };
}

describe("Prep", () => {
  const [active, complete] = [having("job"), having("job", "Complete")];
  const changed = (metadata) => ({ ...complete, metadata: { ...complete.metadata, ...metadata } });

  test.each([
    [undefined, undefined, { kind: "start", job: "stateroot" }],
    [active, undefined, { kind: "await", job: "stateroot" }],
    [having("job", "Failed"), undefined, { kind: "failed", job: "stateroot" }],
    [complete, undefined, { kind: "start", job: "precache" }],
    [complete, having("job", "Failed"), { kind: "failed", job: "precache" }],
    [complete, complete, { kind: "done" }],
    [changed({ deletionTimestamp: "now" }), complete, { cause: "Stateroot setup job is being deleted" }],
    [changed({ annotations: {} }), complete, { cause: expect.stringContaining("left from an earlier Prep") }],
  ])("takes its next step from its Jobs (%#)", (stateroot, precache, step) => {
    expect(nextPrepStep({ stateroot, precache }, "now")).toMatchObject(step);
  });

  test("shows how many images are pulled", () => {
    expect(jobProgress("precache", "home", { total: 9, pulled: 4, failed: 1 })).toContain(
      "total: 9 (pulled: 4, failed: 1)",
    );
  });

  test.each([
    [{}, 50],
    [{ [LCA.diskThreshold]: "80" }, 80],
    [{ [LCA.diskThreshold]: "80%" }, undefined],
    [{ [LCA.imageCleanup]: "Disabled" }, undefined],
    [{ [LCA.imageCleanup]: "disabled" }, 50],
  ])("with %j cleans the disk above %s", (annotations, percent) => {
    expect(prepOptions(annotated(annotations)).diskThresholdPercent).toBe(percent);
  });

  test("waits for a healthy node, and approved CSRs", () => {
    const nodes = [having("a"), having("b", "Ready", "NetworkUnavailable"), having("c", "Ready")];
    expect(clusterErrors(nodes, [having("x"), having("y", "Approved")])).toEqual([
      "node a is not ready",
      "node b has no network",
      "CSR x is not approved",
    ]);
  });
});

describe("Upgrade", () => {
  test("saves the object in both stateroots, and reboots once, with an Event from ImageBasedUpgrade", async () => {
    const { pass, world, recorded } = staged(upgradeAt("Upgrade", STATES.prepared));
    await pass();
    await pass();
    const lastWord = (object) => object.status.conditions.at(-1).message;
    expect([world.saved[TARGET], world.saved.demo, world.live].map(lastWord)).toEqual([
      "In progress",
      "Uncontrolled rollback",
      "In progress",
    ]);
    expect(world).toMatchObject({ default: TARGET, reboots: 1 });
    expect(recorded).toMatchObject([{ reason: "Reboot", source: "ImageBasedUpgrade" }]);
  });

  test("that cannot reboot fails, and puts the old default back", async () => {
    const { pass, ports, world, condition } = staged(upgradeAt("Upgrade", STATES.prepared));
    ports.host.reboot = () => Promise.reject(new Error("inhibited"));
    await pass();
    expect([condition("UpgradeInProgress").message, world.default, world.saved.demo]).toEqual([
      "failed to reboot: inhibited",
      "demo",
      undefined,
    ]);
  });

  test("fails when the reboot has not come in an hour", async () => {
    const { pass, world, condition } = staged(upgradeAt("Upgrade", STATES.prepared));
    await pass();
    world.live.status.history[0].phases[0].completionTime = new Date(Date.now() - 3600_000).toISOString();
    await pass();
    expect([condition("UpgradeInProgress").reason, world.default]).toEqual(["Failed", "demo"]);
  });

  test.each([
    [{}, "Rollback due to restore failure: no backup"],
    [{ [LCA.rollbackOnUpgradeCompletion]: "Disabled" }, undefined],
  ])("with %j, whose restore fails, rolls back with: %s", async (annotations, message) => {
    const object = upgradeAt("Upgrade", STATES.upgrading, { annotations });
    object.spec.oadpContent = [{ namespace: "a", name: "b" }];
    const { pass, ports, world, condition } = staged(object, TARGET);
    ports.host.runHook = async () => ({ result: "fail", message: "no backup" });
    await pass();
    expect([condition("UpgradeInProgress").reason, world.rolledBack]).toEqual(["Failed", message]);
  });

  test("does not complete once a rollback has changed the default", async () => {
    const { pass, world, condition } = staged(upgradeAt("Upgrade", STATES.upgrading), TARGET);
    world.default = "demo";
    await pass();
    expect([condition("UpgradeInProgress").status, world.reboots]).toEqual(["True", 1]);
  });

  test("that was left through the boot menu no longer holds the default", async () => {
    const { pass, world, condition } = staged(upgradeAt("Upgrade", STATES.prepared));
    await pass();
    expect(world.default).toBe(TARGET);
    world.record = { ...world.record, pivotBootId: "an-earlier-boot" };
    await pass();
    expect([condition("UpgradeInProgress").message, world.default]).toEqual([
      "Uncontrolled rollback",
      "demo",
    ]);
  });

  test("keeps the templates that it had at the pivot, whatever becomes of the annotation", () => {
    expect(templatesOf(annotated({}), "smoke")).toEqual([{ name: "smoke", clusterScope: false }]);
  });

  test("does not complete while the host is unhealthy, and says until when a rollback is safe", async () => {
    const { pass, ports, world, condition } = staged(upgradeAt("Upgrade", STATES.upgrading), TARGET);
    ports.host.healthErrors = async () => ["no GPU"];
    ports.host.rollbackExpiry = async () => new Date("2030-01-01T00:00:00Z");
    expect(await pass()).toBe(20_000);
    expect(condition("UpgradeInProgress").message).toBe(
      "Waiting for system to stabilize: one or more health checks failed: no GPU",
    );
    expect(world.live.status.rollbackAvailabilityExpiration).toBe("2030-01-01T00:00:00Z");
  });
});

test("an abort removes the way back from an unfinished upgrade only once that is confirmed", async () => {
  const { pass, ports, world, condition } = staged(upgradeAt("Idle", STATES.preparing), TARGET);
  let cleanUps = 0;
  ports.host.cleanUp = async () => cleanUps++;
  await pass();
  expect([condition("Idle").message, cleanUps]).toEqual([expect.stringContaining("Boot demo first"), 0]);
  world.live.metadata.annotations = { [LCA.manualCleanupDone]: "" };
  await pass();
  expect([condition("Idle").status, cleanUps]).toEqual(["True", 1]);
});

test("any error of the host fails a Rollback", async () => {
  const { pass, ports, world, condition } = staged(upgradeAt("Rollback", STATES.upgraded), TARGET);
  ports.host.makeDefault = () => Promise.reject(new Error("read-only"));
  await pass();
  expect([condition("RollbackInProgress").message, world.reboots]).toEqual(["read-only", 0]);
});

test.each([
  ["preparing", "AbortFailed"],
  ["upgraded", "FinalizeFailed"],
])("a cleanup that fails after %s is tried again only once annotated", async (state, reason) => {
  const { pass, ports, world, condition } = staged(upgradeAt("Idle", STATES[state]));
  ports.host.cleanUp = () => Promise.reject(new Error("busy"));
  await pass();
  ports.host.cleanUp = async () => {};
  expect(await pass()).toBe(300_000);
  expect(condition("Idle")).toMatchObject({
    reason,
    message: expect.stringMatching(/^busy\. Perform cleanup manually/),
  });

  world.live.metadata.annotations = { [LCA.manualCleanupDone]: "" };
  await pass();
  expect([condition("Idle").status, world.live.metadata.annotations[LCA.manualCleanupDone]]).toEqual([
    "True",
    undefined,
  ]);
});

describe("verification", () => {
  test("reads a list of templates", () => {
    expect(templatesOf(annotated({ "slipway/verify": " a, ClusterAnalysisTemplate/b\n a," }))).toEqual([
      { name: "a", clusterScope: false },
      { name: "b", clusterScope: true },
    ]);
    expect(() => templatesOf(annotated({ "slipway/verify": "team/a" }))).toThrow('"team/a" is neither');
  });

  test.each([
    [{}, "Failed", "ended Failed"],
    [{}, "Error", "ended Error"],
    [{}, "Inconclusive", "ended Inconclusive"],
    [{ terminate: true }, "Successful", "was terminated"],
  ])("with %j that is %s does not pass", (spec, phase, cause) => {
    expect(() => checkRun("run", { spec, status: { phase } })).toThrow(cause);
  });

  test("waits for its run, and passes only with it", () => {
    const runs = [undefined, ...["Running", "Successful"].map((phase) => ({ spec: {}, status: { phase } }))];
    expect(runs.map((run) => checkRun("run", run)?.kind)).toEqual(["progress", "progress", undefined]);
  });
});
