import { describe, expect, test } from "@jest/globals";
import { ApiError, UnreachableError } from "@slipway/kube";
import { LCA } from "@slipway/resources";
import { TerminalError } from "../host/host.ts";
import { retryWhileUnavailable } from "./client.ts";
import { requeueOf, waiting } from "./report.ts";
import { standIns, STATES, TARGET, upgradeAt } from "./testing/stand-ins.ts";
import { isOwn, wakesOnUpgrade } from "./wake.ts";

const fails = (message) => () => Promise.reject(new Error(message));

describe("a pass", () => {
  test("logs its start, what it loaded, and its end with the delay", async () => {
    const { pass, world } = standIns(upgradeAt("Prep", STATES.preparing));
    await pass();
    expect(world.logs).toMatchObject([
      { message: "pass started" },
      { resourceVersion: "1", stage: "Prep" },
      { requeueMs: 7000 },
    ]);
  });

  test("ignores another name, with an error and no requeue", async () => {
    const { pass, world } = standIns(undefined);
    expect(await pass("other")).toBeUndefined();
    expect(world).toMatchObject({ writes: 0, logs: [{ level: "error", name: "other" }] });
  });

  test.each([
    ["an internal error", new ApiError(500, {}), 120],
    ["a 503", new ApiError(503, {}), 120],
    ["a refused connection", new UnreachableError("refused"), 120],
    ["a rejection", new ApiError(403, {}), 0],
  ])("retries a call after %s as often as it should, a second apart", async (_name, error, retries) => {
    const waits = [];
    const call = retryWhileUnavailable(
      () => Promise.reject(error),
      new AbortController().signal,
      async (ms) => void waits.push(ms),
    );
    await expect(call).rejects.toBe(error);
    expect(waits.filter((ms) => ms >= 1000 && ms <= 1100)).toHaveLength(retries);
  });

  test("looks again in 30 s when the object cannot be read", async () => {
    const { pass, ports } = standIns(undefined);
    ports.upgrades.get = fails("forbidden");
    expect(await pass()).toBe(30_000);
  });

  test("does nothing beside lifecycle-agent", async () => {
    const { pass, scope, world } = standIns(upgradeAt("Prep", STATES.idle));
    scope.handlesUnlabelled = false;
    await pass();
    expect(world).toMatchObject({ writes: 0, handled: [] });
  });

  test("writes nothing when the host cannot say what is booted", async () => {
    const { pass, ports, world } = standIns(undefined);
    ports.host.boot = fails("I/O error");
    await expect(pass()).rejects.toThrow("I/O error");
    expect(world.writes).toBe(0);
  });

  test("recomputes the valid next stages after a transition, and after the handler", async () => {
    const { pass, ports, world } = standIns(upgradeAt("Prep", STATES.idle));
    let during;
    ports.handlers.Prep = async ({ object }) => ((during = object.status.validNextStages), { kind: "done" });
    await pass();
    expect([during, world.live.status.validNextStages]).toEqual([["Idle"], ["Idle", "Upgrade"]]);
  });

  test.each([
    ["does not retry a failed stage", "Prep", "prepFailed", "demo", [], ["PrepInProgress", "Failed"]],
    [
      "accepts a valid next stage",
      "Upgrade",
      "prepared",
      "demo",
      ["Upgrade"],
      ["UpgradeInProgress", "InProgress"],
    ],
    ["takes Idle before the pivot as an abort", "Idle", "upgrading", "demo", ["Idle"], ["Idle", "Aborting"]],
    [
      "takes Idle after an upgrade as a finalize",
      "Idle",
      "upgraded",
      TARGET,
      ["Idle"],
      ["Idle", "Finalizing"],
    ],
    ["aborts a Prep for the booted version", "Idle", "prepFailed", TARGET, ["Idle"], ["Idle", "Aborting"]],
    [
      "rejects a stage that cannot come next, and runs none",
      "Upgrade",
      "idle",
      "demo",
      [],
      ["UpgradeInProgress", "InvalidTransition"],
    ],
    [
      "goes on with the running stage after a rejection",
      "Idle",
      "upgrading",
      TARGET,
      ["Upgrade"],
      ["Idle", "InvalidTransition"],
    ],
    ["runs no handler while idle", "Idle", "idle", "demo", [], ["Idle", "Idle"]],
  ])("%s", async (_name, stage, state, booted, handled, [type, reason]) => {
    const { pass, world, condition } = standIns(upgradeAt(stage, STATES[state]), { booted });
    await pass();
    expect([world.handled, condition(type).reason]).toEqual([handled, reason]);
  });

  test("does not abort away the old stateroot when the target was booted by hand", async () => {
    const { pass, world } = standIns(upgradeAt("Idle", STATES.prepared), {
      booted: TARGET,
      record: { from: "demo", to: TARGET },
    });
    await pass();
    expect(world.handled).toEqual([]);
  });

  test("starts no work until the transition is stored", async () => {
    const { pass, ports, world } = standIns(upgradeAt("Prep", STATES.idle));
    ports.upgrades.write = fails("etcd is full");
    await expect(pass()).rejects.toThrow("etcd is full");
    expect(world.handled).toEqual([]);
  });

  test("writes the status after a handler's error, and returns that error even if the write fails", async () => {
    const { pass, ports, condition } = standIns(upgradeAt("Prep", STATES.idle));
    ports.handlers.Prep = fails("no route");
    await expect(pass()).rejects.toThrow("no route");
    expect(condition("PrepInProgress")).toMatchObject({
      status: "True",
      message: "Retrying after an error: no route",
    });
    ports.handlers.Prep = () => ((ports.upgrades.write = fails("etcd is full")), fails("no disk")());
    await expect(pass()).rejects.toThrow("no disk");
  });

  test("returns the failure of its last status write", async () => {
    const { pass, ports } = standIns(upgradeAt("Prep", STATES.idle));
    ports.handlers.Prep = async () => ((ports.upgrades.write = fails("etcd is full")), { kind: "done" });
    await expect(pass()).rejects.toThrow("etcd is full");
  });

  test("fails the stage on a terminal error, with no completion in the history, and then writes no more", async () => {
    const { pass, ports, world, condition } = standIns(upgradeAt("Prep", STATES.idle));
    ports.handlers.Prep = () => Promise.reject(new TerminalError("wrong image"));
    await pass();
    const { writes } = world;
    await pass();
    expect(condition("PrepInProgress")).toMatchObject({
      reason: "Failed",
      message: "wrong image",
      observedGeneration: 1,
    });
    expect([world.live.status.history, world.writes]).toEqual([
      [{ stage: "Prep", startTime: expect.any(String) }],
      writes,
    ]);
  });

  test.each([
    ["Prep", { kind: "done" }, undefined],
    ["Prep", { kind: "failed", cause: "" }, undefined],
    ["Idle", { kind: "failed", cause: "" }, 300_000],
    ["Upgrade", waiting("", 1234), 1234],
  ])("of %s that ends with %j is requeued after %s", (stage, report, ms) => {
    expect(requeueOf(stage, report)).toBe(ms);
  });
});

describe("the object", () => {
  test("is made, idle, when there is none", async () => {
    const { pass, world } = standIns(undefined);
    await pass();
    expect(world.live).toMatchObject({ spec: { stage: "Idle" }, status: { validNextStages: ["Prep"] } });
  });

  test.each([[undefined], [upgradeAt("Idle", STATES.idle)]])(
    "is restored from the saved file, which then goes",
    async (live) => {
      const { pass, world } = standIns(live);
      world.saved.demo = upgradeAt("Prep", STATES.prepared);
      await pass();
      expect([world.live.spec.stage, world.live.status.validNextStages, world.saved]).toEqual([
        "Prep",
        ["Idle", "Upgrade"],
        {},
      ]);
    },
  );

  test("is not replaced by a saved file that holds something else", async () => {
    const { pass, world } = standIns(upgradeAt("Idle", STATES.idle));
    world.saved.demo = [];
    await expect(pass()).rejects.toThrow("holds no ImageBasedUpgrade");
    expect(world.live.metadata.uid).toBe("first");
  });

  test.each([
    ["Prep", "preparing", "Prep"],
    ["Idle", "idle", "Idle"],
    ["Rollback", "rollbackFailed", "Idle"],
  ])("deleted at %s (%s) comes back at %s, with no delete event", async (stage, state, expected) => {
    const { pass, world } = standIns(upgradeAt(stage, STATES[state]));
    await pass();
    world.live = undefined;
    await pass();
    expect(world.live.spec.stage).toBe(expected);
  });

  test("comes back as it last was, and a repeat of the delete event changes nothing", async () => {
    const { pass, ports, world } = standIns(upgradeAt("Prep", STATES.prepared));
    await pass();
    const last = upgradeAt("Upgrade", STATES.prepared, { resourceVersion: "50" });
    world.live = undefined;
    ports.store.noteDeletion(last);
    await pass();
    const restored = world.live;
    ports.store.noteDeletion(last);
    await pass();
    expect([restored.spec.stage, world.live]).toEqual(["Upgrade", restored]);
  });
});

describe("waking", () => {
  const at = (annotations, more = {}) => upgradeAt("Idle", [], { annotations, ...more });
  const [trigger, cleaned] = [
    (value) => ({ [LCA.triggerReconcile]: value }),
    { [LCA.manualCleanupDone]: "" },
  ];

  test.each([
    ["creation", undefined, at({}), true],
    ["deletion", at({}), undefined, true],
    ["deletion of another name", at({}, { name: "other" }), undefined, false],
    ["a new generation", at({}), at({}, { generation: 2 }), true],
    ["a status write", at({}), at({}, { resourceVersion: "2" }), false],
    ["another annotation", at({}), at({ note: "x" }), false],
    ["manual-cleanup-done appearing", at({}), at(cleaned), true],
    ["manual-cleanup-done vanishing", at(cleaned), at({}), true],
    ["trigger-reconcile appearing", at({}), at(trigger("")), true],
    ["trigger-reconcile changing", at(trigger("1")), at(trigger("2")), true],
    ["trigger-reconcile vanishing", at(trigger("1")), at({}), false],
  ])("by %s", (_name, before, after, expected) => {
    expect(wakesOnUpgrade({ object: after ?? before, before, after })).toBe(expected);
  });

  test.each([
    ["home", "lca-prep-precache", true],
    ["home", "backup", false],
    ["elsewhere", "lca-prep-precache", false],
  ])("by the Job %s/%s", (namespace, name, expected) => {
    expect(isOwn({ kind: "Job", metadata: { namespace, name } }, "home")).toBe(expected);
  });
});
