import { describe, expect, jest, test } from "@jest/globals";
import { Status } from "nice-grpc";
import { TerminalError } from "../host/host.ts";
import { failed, running } from "../transitions/index.ts";
import { standIns, STATES, TARGET, upgradeAt } from "../upgrades/testing/stand-ins.ts";
import { upgradeApi } from "./index.ts";

const CALL = { caller: { user: { username: "ann" } } };
const KEPT = { name: "rhcos_2.0.0", path: "/kept/rhcos_2.0.0", reason: "It was rolled back" };
const REPORT = {
  problems: [],
  bootloader: "grub",
  selinux: "enforcing",
  kubernetesUnits: ["k3s.service"],
  etcChanges: [{ path: "/etc/passwd", change: "modified" }],
  varEntries: [{ path: "/var/opt", bytes: 5, shared: false }],
  excluded: ["/var/tmp"],
  neededBytes: 5,
  freeBytes: 9,
};

function observedAt(stage, conditions) {
  const object = upgradeAt(stage, conditions);
  return { ...object, status: { ...object.status, observedGeneration: 1 } };
}

function serving(object, { booted, nodes = 1, inactive, isOpenShift = false } = {}) {
  const { world, ports } = standIns(object, { booted, record: { from: "demo", to: TARGET } });
  const client = {
    get: async () => world.live,
    list: async () => Array.from({ length: nodes }, () => ({})),
    call: async () => ({
      resources: isOpenShift ? [{ name: "clusterversions", kind: "ClusterVersion" }] : [],
    }),
  };
  const history = { request: jest.fn() };
  const api = upgradeApi({ client, log: { info() {} }, history, node: ports, whyInactive: () => inactive });
  return { ...ports, api, world, history, view: async () => (await api.getUpgrade({})).upgrade };
}

describe("the view", () => {
  const broken = failed(STATES.upgrading, "Upgrade", "no GPU");
  const rollingBack = running(failed(STATES.upgraded, "Upgrade", "Rollback requested"), "Rollback");

  test.each([
    ["Prep", STATES.preparing, "demo", "demo", false],
    ["Upgrade", STATES.upgrading, "demo", "demo", true],
    ["Upgrade", STATES.upgraded, TARGET, TARGET, false],
    ["Upgrade", broken, TARGET, "demo", true],
    ["Upgrade", broken, TARGET, TARGET, false],
    ["Upgrade", broken, "demo", "demo", false],
    ["Rollback", rollingBack, TARGET, TARGET, true],
  ])("expects a reboot or not in %s (%#)", async (stage, conditions, booted, next, expected) => {
    const { view, world } = serving(observedAt(stage, conditions), { booted });
    world.default = next;
    expect((await view()).rebootExpected).toBe(expected);
  });

  test("after a rollback is not of the old etcd's object, and no stage is taken until that is replaced", async () => {
    const { api, view, world } = serving(observedAt("Upgrade", STATES.upgrading));
    world.saved.demo = observedAt("Rollback", rollingBack);
    expect(await view()).toMatchObject({ stage: "Rollback", state: "Pending", runningVersion: "1.0.0" });
    await expect(api.setStage({ stage: "Idle" }, CALL)).rejects.toMatchObject({ code: Status.ABORTED });
    world.live = world.saved.demo;
    expect(await view()).toMatchObject({ stage: "Rollback", state: "Running" });
  });
});

describe("a release", () => {
  test("is recorded with its user, and wakes the reconciler", async () => {
    const { api, world, host, facts, history } = serving(observedAt("Idle", STATES.idle));
    const woken = jest.fn();
    facts.onChange(woken);
    world.kept = [KEPT];
    host.releaseKeptData = jest.fn(async () => true);
    await api.releaseKeptData({ name: KEPT.name }, CALL);
    expect(host.releaseKeptData).toHaveBeenCalledWith(KEPT.name);
    expect(history.request).toHaveBeenCalledWith(world.live, "ann", expect.stringContaining(KEPT.path));
    expect(woken).toHaveBeenCalled();
  });

  test.each(["", "..", "demo"])("of %j deletes nothing, and names what is kept", async (name) => {
    const { api, world, host, history } = serving(observedAt("Idle", STATES.idle));
    world.kept = [KEPT];
    host.releaseKeptData = jest.fn();
    await expect(api.releaseKeptData({ name }, CALL)).rejects.toMatchObject({
      code: Status.NOT_FOUND,
      details: expect.stringContaining("the node keeps rhcos_2.0.0"),
    });
    expect([host.releaseKeptData.mock.calls, history.request.mock.calls]).toEqual([[], []]);
  });
});

describe("the preflight", () => {
  const finding =
    (...problems) =>
    async () => ({ ...REPORT, problems });

  test.each([
    [{}, finding(), []],
    [
      { nodes: 2 },
      finding("no space"),
      ["only a cluster of one node can be upgraded, and this one has 2", "no space"],
    ],
    [{ inactive: "left alone" }, finding(), ["left alone"]],
    [{ isOpenShift: true }, ({ isOpenShift }) => finding(`OpenShift: ${isOpenShift}`)(), ["OpenShift: true"]],
    [{}, () => Promise.reject(new TerminalError("not ostree")), ["not ostree"]],
  ])("with %j lists the cluster's problems and the host's (%#)", async (cluster, ofHost, problems) => {
    const { api, host } = serving(undefined, cluster);
    host.preflight = ofHost;
    expect(await api.preflight({})).toMatchObject({ upgradable: problems.length === 0, problems });
  });

  test("measures once for callers who overlap, and again for a later one", async () => {
    const { api, host } = serving(undefined);
    host.preflight = jest.fn(finding());
    const { problems: _, ...expected } = REPORT;
    await Promise.all([api.preflight({}), api.preflight({})]);
    expect([(await api.preflight({})).host, host.preflight.mock.calls.length]).toEqual([expected, 2]);
  });
});
