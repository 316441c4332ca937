// Faults that affect the whole cluster. Each release waits at its chosen write until the disturbance has begun.
import { cpSync, renameSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "@jest/globals";
import { OUTAGE_TIMERS } from "@slipway/cluster";
import { launchExtraReplica } from "../../support/service-processes.ts";
import { eventually } from "../../support/index.ts";
import type { Lab } from "./lab.ts";
import type { Fault, Trial } from "./trial.ts";

/** Long enough for a release to make many writes, or to end. */
const DISTURBANCE_MS = 3000;

function disturbance(disturb: Fault["disturb"], { losesWrites = false } = {}): Fault {
  return {
    disturb,
    onWrite(write, trial) {
      trial.intercept = ({ deliver }) => trial.resumed.then(() => (losesWrites ? undefined : deliver()));
      return trial.intercept(write, "");
    },
  };
}

/** The heartbeats go on meanwhile, so the services take their caches for fresh. */
function withEventsHeld(plural: string | undefined, change?) {
  return disturbance(async (lab, _trials, resume) => {
    const watches = lab.watches.filter((watch) => (plural ?? watch.plural) === watch.plural);
    expect(watches).not.toEqual([]);
    const releases = watches.map((watch) => watch.hold());
    resume();
    await sleep(DISTURBANCE_MS);
    for (const release of releases) release(change);
  });
}

function lastOfEach(events) {
  const uidOf = ({ object }) => object.metadata?.uid;
  return events.filter(
    (event, index) => events.findLastIndex((each) => uidOf(each) === uidOf(event)) === index,
  );
}

/** The releases go on once the bus is stale, and it stays silent until `meanwhile` has ended. */
export function silentBus(meanwhile: (trials: Trial[]) => Promise<unknown>) {
  return disturbance(
    async (lab, trials, resume) => {
      const held = [];
      lab.bus.intercept((subject, deliver) =>
        /^slipway\.(state|heartbeat)/.test(subject) ? held.push(deliver) : deliver(),
      );
      try {
        await sleep(OUTAGE_TIMERS.staleMs + 500);
        const stale = { from: await lab.version(), to: Infinity };
        for (const trial of trials) trial.stale = stale;
        resume();
        await meanwhile(trials);
        stale.to = await lab.version();
      } finally {
        lab.bus.intercept(undefined);
        for (const deliver of held) deliver();
      }
    },
    { losesWrites: true },
  );
}

export const delayed = (...plurals: string[]) =>
  Object.fromEntries(plurals.map((plural) => [`late events of ${plural}`, withEventsHeld(plural)]));

export const DISTURBANCES: Record<string, Fault> = {
  "hidden intermediate versions": withEventsHeld(undefined, lastOfEach),

  "events that the watch delivers twice": withEventsHeld(undefined, (events) =>
    events.flatMap((each) => [each, each]),
  ),

  "messages that NATS delivers twice": disturbance(async ({ bus }, _trials, resume) => {
    bus.intercept((subject, deliver) => {
      deliver();
      if (subject.startsWith("slipway.state.")) deliver();
    });
    resume();
    await sleep(DISTURBANCE_MS);
    bus.intercept(undefined);
  }),

  "a bus that falls silent": silentBus(() => sleep(DISTURBANCE_MS)),

  "a wiped NATS": disturbance(async (lab, _trials, resume) => {
    lab.kill("nats");
    rmSync(lab.layout.data("nats"), { recursive: true, force: true });
    resume();
    await lab.restart("nats");
  }),

  "an expired watch": disturbance(async (lab, _trials, resume) => {
    const held = lab.watches.map((watch) => ({ watch, release: watch.hold() }));
    resume();
    await sleep(DISTURBANCE_MS / 3);
    for (const { watch, release } of held) {
      release(() => []);
      watch.expire();
    }
  }),

  "a restart of the API server": disturbance(async (lab, trials, resume) => {
    await stopObserving(lab, trials);
    await lab.restart("kube-apiserver");
    await lab.observer.start();
    resume();
  }),

  "etcd restored to an earlier state": disturbance(async (lab, trials, resume) => {
    // A request that was on its way can make a run for a verification that the restore has erased.
    for (const trial of trials.filter(({ scenario }) => scenario.name === "pipeline"))
      trial.allowedViolations = /a second run/;
    const [data, { pid }] = [lab.layout.data("etcd"), lab.sandbox.process("etcd")];
    process.kill(pid, "SIGSTOP");
    cpSync(data, `${data}.backup`, { recursive: true });
    process.kill(pid, "SIGCONT");
    resume();
    await sleep(DISTURBANCE_MS);

    await stopObserving(lab, trials);
    // Kubernetes' own components have to be restarted after a restore. Slipway's are not.
    const others = ["kube-controller-manager", "node"].filter((name) => lab.sandbox.process(name).pid);
    lab.kill("kube-apiserver", "etcd", ...others);
    rmSync(data, { recursive: true });
    renameSync(`${data}.backup`, data);
    await lab.restart("etcd");
    await lab.restart("kube-apiserver");
    await Promise.all([lab.observer.start(), lab.restart(...others)]);
  }),

  "replicas frozen past their Leases": disturbance(async (lab, trials, resume) => {
    const victims = [...new Set(trials.flatMap(({ victim }) => victim ?? []))];
    const pids = victims.map((name) => lab.sandbox.process(name).pid);
    for (const pid of pids) process.kill(pid, "SIGSTOP");
    // A node has no second `ibu`.
    const extraReplicas = victims
      .filter((name) => name !== "ibu")
      .map((name) => launchExtraReplica(lab.sandbox, name, lab.proxySettings(name)));
    try {
      resume();
      for (const { output } of extraReplicas)
        await eventually(() => expect(output.stdout).toContain('"share":1'));
      await sleep(
        extraReplicas.length > 0 ? DISTURBANCE_MS : OUTAGE_TIMERS.leaseSeconds * 1000 + DISTURBANCE_MS,
      );
    } finally {
      for (const pid of pids) process.kill(pid, "SIGCONT");
      await sleep(DISTURBANCE_MS);
      for (const { child } of extraReplicas) child.kill();
      await Promise.all(extraReplicas.map(({ finished }) => finished));
    }
  }),
};

/** Longer than a call to `Route` may take. */
const CUT_MS = 6000;

export const CUT_FROM_TRAFFIC = {
  "analysis cut off from traffic": disturbance(async ({ trafficLink }, _trials, resume) => {
    trafficLink.freeze();
    resume();
    await sleep(CUT_MS);
    trafficLink.thaw();
  }),
};

async function stopObserving({ observer }: Lab, trials: Trial[]) {
  await Promise.all(
    trials.map(({ release, scenario }) => observer.catchUp(release.namespace, scenario.kinds)),
  );
  await observer.stop();
}
