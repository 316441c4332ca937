import type { Upgrade } from "@slipway/api/ibu";
import { mayReboot } from "@slipway/api/reboot";
import { type KubeClient, sameJson } from "@slipway/kube";
import { IBU_NAME, ImageBasedUpgrade } from "@slipway/resources";
import { type Host, TerminalError } from "../host/host.ts";
import { type HostState, readHostState } from "../host/state.ts";
import { conditionsOf, isFailed, runningStage } from "../transitions/index.ts";
import { releaseCommand } from "../upgrades/annotations.ts";
import { describe } from "../upgrades/describe.ts";
import type { HostFacts } from "../upgrades/facts.ts";
import type { UpgradeStore } from "../upgrades/store.ts";

export interface HostPorts {
  readonly host: Host;
  readonly facts: HostFacts;
  readonly store: UpgradeStore;
}

export interface Sources {
  readonly client: KubeClient;
  /** Undefined if no host is configured. */
  readonly node?: HostPorts | undefined;
  readonly whyInactive: () => string | undefined;
}

interface Current {
  readonly object: ImageBasedUpgrade | undefined;
  /** The object is the host's copy, which has yet to replace the API server's. */
  readonly awaitsRestore: boolean;
  readonly state: HostState | undefined;
}

/** An error of the host is ignored throughout this file, because the object's status reports it. */
const ignore = (): undefined => undefined;

/** After a rollback, the API server has the old stateroot's etcd, where the Upgrade is still running. */
export async function readCurrent({ client, node, whyInactive }: Sources): Promise<Current> {
  const state = node && (await readHostState(node.host).catch(ignore));
  const saved =
    state && whyInactive() === undefined ? await node?.store.saved(state).catch(ignore) : undefined;
  const live = await client.get(ImageBasedUpgrade, { name: IBU_NAME });
  const awaitsRestore = saved !== undefined && !sameJson(saved.status?.conditions, live?.status?.conditions);
  return { object: awaitsRestore ? saved : live, awaitsRestore, state };
}

export async function readView(sources: Sources): Promise<Upgrade> {
  const { node, whyInactive } = sources;
  const { object, awaitsRestore, state } = await readCurrent(sources);
  const conditions = object ? conditionsOf(object) : [];
  const booted = state?.boot instanceof TerminalError ? undefined : state?.boot.stateroot;
  const facts = state && (await node?.facts.read(state));
  const described = {
    ...describe(object),
    ...(awaitsRestore && {
      state: "Pending",
      message: "Restoring the object after the reboot",
      validNextStages: [],
    }),
  };
  const hasFailedOnTarget =
    described.stage === "Upgrade" && isFailed(conditions, "Upgrade") && booted === state?.record?.to;
  // An automatic rollback changes the default, and fails the stage, before the node goes down.
  const deployments = hasFailedOnTarget ? await node?.host.deployments().catch(ignore) : undefined;
  const isReturning = deployments?.[0] !== undefined && deployments[0].stateroot !== booted;
  return {
    ...described,
    inactiveReason: whyInactive() ?? "",
    bootedStateroot: booted ?? "",
    precache:
      runningStage(conditions) === "Prep" ? await node?.host.precacheProgress().catch(ignore) : undefined,
    runningVersion: facts?.runningVersion ?? "",
    keptData: (facts?.keptData ?? []).map(({ name, path, reason }) => ({
      name,
      path,
      reason,
      releaseCommand: releaseCommand(name),
    })),
    rebootExpected: mayReboot(described) || isReturning,
  };
}
