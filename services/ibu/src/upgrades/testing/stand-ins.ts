// In-memory stand-ins for the API server and the host, for errors that real ones cannot be made to have on cue.
import { ApiError, sameJson } from "@slipway/kube";
import { drive } from "@slipway/runtime";
import { notIdle, completed, failed, RESET, running } from "../../transitions/index.ts";
import { HostFacts } from "../facts.ts";
import { UpgradeStore } from "../store.ts";
import { upgradeReconciler } from "../index.ts";

export const TARGET = "rhcos_2.0.0";

const preparing = running(notIdle(RESET, "InProgress", "In progress"), "Prep");
const prepared = completed(preparing, "Prep");
const upgrading = running(prepared, "Upgrade");
const rollingBack = running(failed(upgrading, "Upgrade", "Rollback requested"), "Rollback");

export const STATES = {
  idle: RESET,
  preparing,
  prepFailed: failed(preparing, "Prep", "no image"),
  prepared,
  upgrading,
  upgraded: completed(upgrading, "Upgrade"),
  rollbackFailed: failed(rollingBack, "Rollback", "no deployment"),
};

export function upgradeAt(stage, conditions, metadata = {}) {
  return {
    apiVersion: "lca.openshift.io/v1",
    kind: "ImageBasedUpgrade",
    metadata: { name: "upgrade", uid: "first", resourceVersion: "1", generation: 1, ...metadata },
    spec: { stage, seedImageRef: { version: "2.0.0", image: "registry.example/os:2" } },
    status: { conditions },
  };
}

export function standIns(live, { booted = "demo", record, handlers } = {}) {
  const world = { live, writes: 0, handled: [], logs: [], saved: {}, default: booted, reboots: 0, record };
  const note = (level) => (fields, message) =>
    world.logs.push(message === undefined ? { level, message: fields } : { level, message, ...fields });
  const log = { debug: note("debug"), info: note("info"), warn: note("warn"), error: note("error") };

  const upgrades = {
    get: async () => world.live,
    async create(like) {
      const metadata = {
        name: "upgrade",
        uid: `uid-${++world.writes}`,
        resourceVersion: "100",
        generation: 1,
        annotations: like?.metadata.annotations,
      };
      return (world.live = { metadata, spec: like?.spec ?? { stage: "Idle" } });
    },
    remove: async () => void (world.live = undefined),
    async write(stored, wanted) {
      if (sameJson(stored, wanted)) return stored;
      if (stored.metadata.resourceVersion !== world.live.metadata.resourceVersion)
        throw new ApiError(409, {});
      world.writes++;
      const resourceVersion = String(Number(stored.metadata.resourceVersion) + 1);
      return (world.live = { ...wanted, metadata: { ...wanted.metadata, resourceVersion } });
    },
  };
  const host = {
    boot: async () => ({ stateroot: booted, id: "this-boot" }),
    deployments: async () => [{ stateroot: world.default }],
    upgrade: async () => world.record,
    varPath: (stateroot, path) => `/nonexistent/${stateroot}${path}`,
    writeVarFile: async () => {},
    removeVarPath: async () => {},
    readSaved: async () => world.saved[booted],
    save: async (stateroot, object) => void (world.saved[stateroot] = object),
    removeSaved: async () => delete world.saved[booted],
    healthErrors: async () => [],
    runHook: async () => ({ result: "ok", message: "" }),
    preparePivot: async () => {},
    pivot: async () => void (world.default = world.record.to),
    recordPivot: async () => void (world.record = { ...world.record, pivotBootId: "this-boot" }),
    makeDefault: async (stateroot) => void (world.default = stateroot),
    reboot: async () => world.reboots++,
    rollbackStateroot: async () => "demo",
    rollbackExpiry: async () => undefined,
    stopAutoRollback: async () => {},
    rollBackAutomatically: async (message) => void (world.rolledBack = message),
    cleanUp: async () => {},
    precacheProgress: async () => undefined,
    runningVersion: async () => (booted === TARGET ? "2.0.0" : "1.0.0"),
    keptData: async () => world.kept ?? [],
  };
  const noting = (stage) => async () => {
    world.handled.push(stage);
    return { kind: "unchanged", requeueMs: 7000 };
  };
  const ports = {
    upgrades,
    host,
    facts: new HostFacts(host, log),
    store: new UpgradeStore(host, log),
    handlers:
      handlers?.(host) ??
      Object.fromEntries(["Idle", "Prep", "Upgrade", "Rollback"].map((stage) => [stage, noting(stage)])),
  };
  const scope = { handlesUnlabelled: true, onChange() {} };
  const reconciler = upgradeReconciler({ scope, log }, ports, "home");
  return {
    world,
    ports,
    scope,
    /** Resolves to the requeue delay, to the second. */
    pass: async (name = "upgrade") => {
      const request = { key: `/${name}`, log, signal: new AbortController().signal, justGained: true };
      const { wakeAt } = await drive(reconciler, request, {});
      return wakeAt && Math.round((wakeAt - Date.now()) / 1000) * 1000;
    },
    condition: (type) => world.live.status.conditions.find((each) => each.type === type),
  };
}
