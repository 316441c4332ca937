// What can happen to a Rollout, in any order.
import { timestamp } from "@slipway/resources";
import fc from "fast-check";
import { withWaiver } from "../waivers.ts";
import { labels } from "./manifests.ts";

const pick = (items, n) => (items.length === 0 ? [] : [items[n % items.length]]);

/** Each takes a `DrivenWorld` and a number to choose by. */
export const moves = {
  pass: (world) => world.drive(),
  crashInPass: (world, n) => world.drive(n % 3),
  round: async (world) => {
    await world.drive();
    world.endTerminated().syncPods().setReady(world.all("Pod")).syncStatus();
  },
  settle: (world) => world.rest(),
  settleUnready: (world) => world.rest(false),
  syncPods: (world) => world.syncPods(),
  syncStatus: (world) => world.syncStatus(),
  readyOne: (world, n) => world.setReady(pick(world.all("Pod"), n)),
  unreadyOne: (world, n) => world.setReady(pick(world.all("Pod"), n), false),
  losePod: (world, n) => pick(world.all("Pod"), n).map(({ metadata }) => world.remove("Pod", metadata.name)),
  passRuns: (world) => world.endTerminated().finishRuns("Successful"),
  endRun: (world, n) =>
    world
      .endTerminated()
      .finishRuns(
        ["Failed", "Inconclusive", "Error"][n % 3],
        pick(["Step", "Background", undefined], n >> 2)[0],
      ),
  wait: (world, n) => world.wait([1, 11, 31, 700][n % 4]),
  release: (world, n) => world.release(`v${1 + (n % 4)}`),
  scale: (world, n) => world.edit({ replicas: n % 13 }),
  restart: (world) => world.wait(1).edit({ restartAt: timestamp(world.now) }),
  togglePaused: (world) => world.edit({ paused: !world.rollout.spec.paused }),
  toggleInvalid: (world) => world.edit({ minReadySeconds: world.rollout.spec.minReadySeconds ? null : -1 }),
  toggleBus: (world) => (world.fresh = !world.fresh),
  toggleTraffic: (world) => (world.isTrafficUp = !world.isTrafficUp),
  abort: (world) => world.editStatus({ abort: true }),
  retry: (world) => world.editStatus({ abort: false }),
  resume: (world) => world.resume(),
  skipStep: (world) => {
    const { currentStepIndex: step } = world.status;
    if (step === undefined) return;
    const { conditions } = withWaiver(world.rollout, world.status, { step, cause: "Skipped" }, world.now);
    world.editStatus({ pauseConditions: null, currentStepIndex: step + 1, conditions });
  },
  promoteFull: (world) => world.editStatus({ promoteFull: true }),
};

const stableSet = (world) =>
  world.all("ReplicaSet").filter(({ metadata }) => metadata.name === `web-${world.status.stableRS}`);

/** Passes the gates that come up, apart from runs of the type `withheld`. Only the planner ends a timed pause. */
async function passGates(world, withheld?) {
  const types = ["Step", "Background", "PrePromotion", "PostPromotion"].filter((type) => type !== withheld);
  for (let gate = 0; gate < 3; gate++) {
    await world.rest();
    world.wait(11);
    for (const type of types) world.finishRuns("Successful", type);
  }
}

/** These can cost pods or leave the Rollout stuck, so only the invariant about gates holds through them. */
export const disruptions = {
  failRelease: async (world, n) => {
    await moves.release(world, n).rest();
    await world.finishRuns("Failed").rest();
  },
  passRelease: (world, n) => passGates(moves.release(world, n)),
  passAllButBackground: (world, n) => passGates(moves.release(world, n), "Background"),
  terminateAndGoOn: async (world, n) => {
    disruptions.terminateRun(await moves.release(world, n).rest());
    await passGates(world);
  },
  changeSelector: (world, n) => {
    const matchLabels = { ...labels, tier: `t${n % 3}` };
    world.wait(1).edit({ selector: { matchLabels }, template: { metadata: { labels: matchLabels } } });
  },
  orphanSet: (world, n) =>
    pick(world.all("ReplicaSet"), n).map(({ metadata }) =>
      world.patch("ReplicaSet", metadata.name, { metadata: { ownerReferences: null } }),
    ),
  deleteStableSet: (world, n) => stableSet(world).map((set) => world.deleteSet(set, { orphan: n % 4 > 0 })),
  loseStatus: (world) => world.editStatus(null),
  terminateRun: (world) =>
    world.runs
      .filter(({ status }) => status === undefined)
      .map(({ metadata }) => world.patch("AnalysisRun", metadata.name, { spec: { terminate: true } })),
  deleteRun: (world, n) =>
    pick(world.runs, n).map(({ metadata }) => world.remove("AnalysisRun", metadata.name)),
};

const weights = {
  pass: 8,
  round: 10,
  settle: 5,
  passRuns: 4,
  release: 3,
  wait: 3,
  resume: 3,
  syncStatus: 2,
  crashInPass: 2,
  toggleInvalid: 2,
  failRelease: 5,
  passRelease: 5,
  deleteStableSet: 2,
  terminateRun: 3,
  terminateAndGoOn: 3,
  passAllButBackground: 3,
};

function historiesOf(names: string[], maxLength: number) {
  const move = fc.oneof(
    ...names.map((name) => ({
      weight: weights[name] ?? 1,
      arbitrary: fc.tuple(fc.constant(name), fc.nat(100)),
    })),
  );
  return fc.array(move, { maxLength, size: "max" });
}

export const histories = historiesOf(Object.keys(moves), 60);

export const disruptedHistories = historiesOf([...Object.keys(moves), ...Object.keys(disruptions)], 30);
