import { describe, expect, test } from "@jest/globals";
import { IBU_REPORTS } from "@slipway/resources";
import { completed, failed, notIdle, running } from "../transitions/index.ts";
import { lastOutcomeOf, withReports } from "./annotations.ts";
import { endingOf } from "./outcome.ts";
import { standIns, STATES, TARGET, upgradeAt } from "./testing/stand-ins.ts";

const record = { from: "demo", to: TARGET, pivotBootId: "first" };
const HOSTS = {
  beforePivot: { boot: { stateroot: "demo", id: "first" }, record: { from: "demo", to: TARGET } },
  awaitingReboot: { boot: { stateroot: "demo", id: "first" }, record },
  onTarget: { boot: { stateroot: TARGET, id: "second" }, record },
  returned: { boot: { stateroot: "demo", id: "third" }, record },
  cleaned: { boot: { stateroot: "demo", id: "third" }, record: undefined },
};
const broken = failed(STATES.upgrading, "Upgrade", "no GPU");
const rollingBack = running(failed(STATES.upgraded, "Upgrade", "Rollback requested"), "Rollback");
const rolledBack = completed(rollingBack, "Rollback");
const aborting = (conditions) => notIdle(conditions, "Aborting", "Aborting");

test.each([
  ["a Prep that is done", STATES.prepared, "beforePivot", undefined],
  ["an Upgrade under way", STATES.upgrading, "onTarget", undefined],
  ["a Rollback under way", rollingBack, "onTarget", undefined],
  ["an Upgrade that is done", STATES.upgraded, "onTarget", { result: "Completed" }],
  ["a Rollback that is done", rolledBack, "returned", { result: "RolledBackOnRequest" }],
  ["a return by itself", broken, "returned", { result: "RolledBackAutomatically", cause: "no GPU" }],
  ["a failure before the pivot", broken, "beforePivot", { result: "Failed", cause: "no GPU" }],
  ["a reboot that never came", broken, "awaitingReboot", { result: "Failed", cause: "no GPU" }],
  ["a failure on the target", broken, "onTarget", { result: "Failed", cause: "no GPU" }],
  ["an abort", aborting(STATES.preparing), "beforePivot", { result: "Aborted" }],
  [
    "an abort of a failed Prep",
    aborting(STATES.prepFailed),
    "beforePivot",
    { result: "Failed", cause: "no image" },
  ],
  [
    "a failed Rollback",
    STATES.rollbackFailed,
    "onTarget",
    { result: "Failed", cause: "the rollback failed: no deployment" },
  ],
])("the ending of %s", (_name, conditions, host, expected) => {
  expect(endingOf(conditions, HOSTS[host])).toEqual(expected);
});

describe("the last outcome", () => {
  /** Takes an object through these states, a second apart. */
  function after(steps, annotations = {}) {
    return steps.reduce(
      (last, [stage, conditions, host, { version = "2.0.0", startTime = "noon" } = {}], index) => {
        const spec = { stage, seedImageRef: { version } };
        const object = { ...last, spec, status: { conditions, history: [{ stage: "Prep", startTime }] } };
        const runningVersion = host === "onTarget" ? "2.0.0" : "1.0.0";
        return withReports(object, { host: HOSTS[host], runningVersion, keptData: [] }, index * 1000);
      },
      upgradeAt("Idle", [], { annotations }),
    );
  }
  const [prep, idle] = [
    ["Prep", STATES.preparing, "beforePivot"],
    ["Idle", STATES.idle, "cleaned"],
  ];
  const prepFails = ["Prep", STATES.prepFailed, "beforePivot"];
  const at = (second) => `1970-01-01T00:00:0${second}Z`;

  test.each([
    [
      "has the version that ran before the pivot",
      [prep, ["Upgrade", STATES.upgraded, "onTarget"], idle],
      { result: "Completed", from: "1.0.0", to: "2.0.0", endedAt: at(1) },
    ],
    [
      "has no such version if the upgrade was first seen after the pivot",
      [["Upgrade", STATES.upgraded, "onTarget"]],
      { result: "Completed", from: "", to: "2.0.0" },
    ],
    [
      "of a return by itself outlasts the clean-up",
      [prep, ["Upgrade", broken, "returned"], ["Idle", aborting(broken), "cleaned"], idle],
      { result: "RolledBackAutomatically", cause: "no GPU", endedAt: at(1) },
    ],
    [
      "is not made a rollback by a later reboot",
      [
        ["Upgrade", broken, "awaitingReboot"],
        ["Upgrade", broken, "returned"],
      ],
      { result: "Failed" },
    ],
    [
      "of a requested rollback keeps the failure that led to it",
      [
        prep,
        ["Upgrade", broken, "onTarget"],
        ["Rollback", rolledBack, "returned"],
        ["Rollback", rolledBack, "returned"],
      ],
      { result: "RolledBackOnRequest", cause: "no GPU", endedAt: at(2) },
    ],
    [
      "names the version that was aborted, though the request changed it",
      [prep, ["Idle", aborting(STATES.preparing), "beforePivot", { version: "9.0.0" }]],
      { result: "Aborted", to: "2.0.0" },
    ],
    [
      "stays while the next upgrade runs",
      [prepFails, idle, [...prep, { version: "3.0.0" }]],
      { to: "2.0.0" },
    ],
    [
      "is replaced when the same failure recurs",
      [prepFails, idle, [...prepFails, { startTime: "dusk" }]],
      { endedAt: at(2) },
    ],
  ])("%s", (_name, steps, expected) => {
    expect(lastOutcomeOf(after(steps))).toMatchObject(expected);
  });

  test.each(["{", "null", '{"result":"Fine"}'])("is none if a user has written %s", (text) => {
    expect(after([idle], { [IBU_REPORTS.lastUpgrade]: text, mine: "x" }).metadata.annotations).toEqual({
      mine: "x",
      [IBU_REPORTS.runningVersion]: "1.0.0",
    });
  });

  test("is recorded from the object that a reboot restores, and outlives a deletion while Idle", async () => {
    const { pass, ports, world } = standIns(upgradeAt("Upgrade", STATES.upgrading), { record });
    ports.handlers.Idle = async () => ({ kind: "done" });
    world.saved.demo = upgradeAt("Upgrade", broken);
    await pass();
    world.live = { ...world.live, spec: { stage: "Idle" } };
    await pass();
    world.live = undefined;
    await pass();
    const { writes } = world;
    await pass();
    expect([lastOutcomeOf(world.live), world.writes]).toMatchObject([
      { result: "RolledBackAutomatically", from: "1.0.0", to: "2.0.0" },
      writes,
    ]);
  });
});

test("the object says where data is kept until it is gone, even while the host cannot tell", async () => {
  const { pass, ports, world } = standIns(upgradeAt("Idle", STATES.idle));
  const note = async () => (await pass(), world.live.metadata.annotations[IBU_REPORTS.keptData]);
  const text = "/kept/a b on the node: It was rolled back. To delete it: slipway ibu release 'a b'";
  world.kept = [{ name: "a b", path: "/kept/a b", reason: "It was rolled back" }];
  expect(await note()).toBe(text);
  ports.host.keptData = () => Promise.reject(new Error("I/O error"));
  expect(await note()).toBe(text);
  ports.host.keptData = async () => [];
  expect(await note()).toBeUndefined();
});
