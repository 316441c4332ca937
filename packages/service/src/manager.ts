import { ClusterView, SetAsideObjects } from "@slipway/cluster";
import { distinctName, type Kind, namespaceOf, type ReplacedTool } from "@slipway/resources";
import { type RunnerHost, prepareReconcilers, type Reconciler, Scope } from "@slipway/runtime";
import { Gauge } from "prom-client";
import type { scopeSettings, Settings } from "./config.ts";
import type { Host } from "./host.ts";

/** The host, plus the informer caches and scopes that reconcilers need. */
export interface Manager extends Host {
  readonly cluster: ClusterView;
  /** For the first tool that the service replaces. */
  readonly scope: Scope;
  /** One for each tool that it replaces. */
  readonly scopes: readonly Scope[];
}

export function createManager(
  host: Host,
  kinds: readonly Kind[],
  settings: Settings<typeof scopeSettings>,
  [replaces, ...others]: readonly [ReplacedTool, ...ReplacedTool[]],
): Manager {
  const { client, bus, log, metrics, events } = host;
  const setAside = new SetAsideObjects(log, events);
  const cluster = new ClusterView({ client, bus, log, kinds, setAside });
  const { instanceId, unlabelled } = settings;
  const scopeFor = (tool: ReplacedTool): Scope =>
    new Scope({
      client: tool.runsBeside ? client.homeOf(tool.runsBeside) : client,
      log,
      replaces: tool,
      instanceId,
      unlabelled,
    });
  const scope = scopeFor(replaces);
  const scopes = [scope, ...others.map(scopeFor)];
  new Gauge({
    name: "slipway_cache_fresh",
    help: "1 while the bus's copy of a kind is fresh. At 0, nothing that depends on the kind advances.",
    labelNames: ["kind"],
    registers: [metrics],
    collect() {
      for (const kind of kinds)
        this.set({ kind: distinctName(kind, kinds) }, Number(cluster.isFresh([kind])));
    },
  });
  new Gauge({
    name: "slipway_set_aside",
    help: "1 for each object that is set aside, because it cannot be worked with.",
    labelNames: ["kind", "namespace", "name"],
    registers: [metrics],
    collect() {
      this.reset();
      for (const { object } of setAside.all)
        this.set({ kind: object.kind, namespace: namespaceOf(object), name: object.metadata.name }, 1);
    },
  });
  new Gauge({
    name: "slipway_handles_unlabelled",
    help: "1 while objects without an instance id are handled.",
    registers: [metrics],
    collect() {
      this.set(Number(scope.handlesUnlabelled));
    },
  });
  new Gauge({
    name: "slipway_standing_back",
    help: "1 while unlabelled objects are left to a tool that Slipway replaces, in one namespace or in all.",
    labelNames: ["tool", "only_in"],
    registers: [metrics],
    collect() {
      this.reset();
      for (const { replaces, skippedNamespaces } of scopes) {
        this.set({ tool: replaces.name, only_in: "" }, 0);
        for (const namespace of skippedNamespaces) this.set({ tool: replaces.name, only_in: namespace }, 1);
      }
    },
  });
  return { ...host, cluster, scope, scopes };
}

/**
 * Runs the reconcilers. Every replica caches all objects and answers queries, and joins the sharding once its caches
 * are warm.
 */
export async function runManager(manager: Manager, reconcilers: readonly Reconciler[]): Promise<void> {
  const { cluster, scopes, signal } = manager;
  const runReconcilers = prepareReconcilers(reconcilers, manager);

  async function reconcile(): Promise<void> {
    const readsCache = reconcilers.some(({ whileStale }) => whileStale !== "live");
    await Promise.all([readsCache && cluster.warmUp(signal), ...scopes.map((scope) => scope.check(signal))]);
    manager.ready();
    await Promise.all([runReconcilers(signal), manager.ownership.run(signal)]);
  }

  await Promise.all([cluster.follow(signal), ...scopes.map((scope) => scope.follow(signal)), reconcile()]);
}

/** For a service that writes nothing: it holds no Lease, and reconciles every key. */
export async function runReadOnly(manager: Manager, reconcilers: readonly Reconciler[]): Promise<void> {
  const { cluster, signal } = manager;
  const ownership: RunnerHost["ownership"] = {
    owns: () => true,
    pass: (_key, work) => work(signal),
    onChange() {},
  };
  const runReconcilers = prepareReconcilers(reconcilers, { ...manager, ownership });
  await Promise.all([
    cluster.follow(signal),
    runReconcilers(signal),
    cluster.warmUp(signal).then(manager.ready),
  ]);
}
