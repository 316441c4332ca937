// The clusters that TrafficTargets name: a cache of each from the bus, and a client of our own to write with.
import { messageOf, sleep } from "@slipway/async";
import { ClusterView, Fleet } from "@slipway/cluster";
import { type Credentials, KubeClient, PooledTransport } from "@slipway/kube";
import { accountOf, Cluster, type Kind, REMOTE_KINDS } from "@slipway/resources";
import type { Manager } from "@slipway/service";

/** Why a cluster is not to be acted on. */
export interface Obstacle {
  readonly problem: string;
  /** Caches are filling, as after any restart. What was last reported of the cluster may well still hold. */
  readonly isPassing?: boolean;
}

export interface LinksOptions {
  readonly secretNamespace: string;
  readonly secretVersions: Kind;
}

const LOOK_EVERY_MS = 250;
const DIAGNOSE_EVERY_MS = 2000;
const DIAGNOSIS_DEADLINE_MS = 3000;
/** How long the caches of a cluster that answers are given to fill, before its TrafficTargets say that they have not. */
const PATIENCE_MS = 10_000;

export class Links {
  readonly #fleet: Fleet<Link>;
  #onConnect: (view: ClusterView) => void = () => {};
  #onChange: (cluster: string) => void = () => {};

  constructor(manager: Manager, options: LinksOptions) {
    const { cluster: home, client, log } = manager;
    const onChange = (cluster: string): void => this.#onChange(cluster);
    const connect = (name: string, credentials: Credentials): Link => {
      const link = new Link(name, credentials, manager, () => onChange(name));
      this.#onConnect(link.view);
      return link;
    };
    this.#fleet = new Fleet({ ...options, home, client, log, connect, onChange });
  }

  /** `onChange` is called when `reach` has a new answer for a cluster. */
  listen(onConnect: (view: ClusterView) => void, onChange: (cluster: string) => void): void {
    this.#onConnect = onConnect;
    this.#onChange = onChange;
  }

  /** The cluster's view while it is fresh. Never waits. */
  reach(name: string): { readonly view: ClusterView } | Obstacle {
    const membership = this.#fleet.membershipOf(name);
    switch (membership.state) {
      case "unknown":
        return { problem: `cluster "${name}" unknown; please check if cluster exists in management cluster` };
      case "unusable":
        return { problem: `cluster "${name}" cannot be used: ${membership.cause}` };
      case "pending":
        return { problem: filling(name), isPassing: true };
      case "connected": {
        const { view, problem } = membership.connection;
        if (view.isFresh(REMOTE_KINDS)) return { view };
        return problem === undefined ? { problem: filling(name), isPassing: true } : { problem };
      }
    }
  }

  run(signal: AbortSignal): Promise<void> {
    return this.#fleet.run(signal);
  }
}

class Link {
  readonly view: ClusterView;
  /** Why the view is stale, once that is known. */
  problem: string | undefined;
  readonly #name: string;
  readonly #client: KubeClient;
  readonly #home: ClusterView;
  readonly #onChange: () => void;

  constructor(
    name: string,
    credentials: Credentials,
    { bus, log, cluster: home }: Manager,
    onChange: () => void,
  ) {
    this.#name = name;
    this.#client = new KubeClient(new PooledTransport(credentials), { userAgent: accountOf("traffic") });
    this.#home = home;
    this.#onChange = onChange;
    this.view = new ClusterView({
      cluster: name,
      client: this.#client,
      bus,
      log: log.child({ cluster: name }),
      kinds: REMOTE_KINDS,
    });
    this.view.onRecovery(REMOTE_KINDS, () => {
      this.problem = undefined;
      onChange();
    });
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all([this.view.follow(signal), this.#explainStaleness(signal)]);
    this.#client.disconnect();
  }

  /** The bus only falls silent. Asking the cluster ourselves finds the cause. */
  async #explainStaleness(signal: AbortSignal): Promise<void> {
    // When the home cluster is stale too, the fault lies with the bus.
    const isStaleAlone = (): boolean => !this.view.isFresh(REMOTE_KINDS) && this.#home.isFresh([Cluster]);
    for (; !signal.aborted; await sleep(LOOK_EVERY_MS, signal)) {
      const since = performance.now();
      for (; isStaleAlone() && !signal.aborted; await sleep(DIAGNOSE_EVERY_MS, signal)) {
        const failure = await this.#diagnose(signal);
        const problem =
          failure ?? (performance.now() - since > PATIENCE_MS ? filling(this.#name) : this.problem);
        if (problem === this.problem || !isStaleAlone() || signal.aborted) continue;
        this.problem = problem;
        this.#onChange();
      }
    }
  }

  async #diagnose(signal: AbortSignal): Promise<string | undefined> {
    try {
      for (const kind of REMOTE_KINDS)
        await this.#client.pages(kind, { signal, pageSize: 1, timeoutMs: DIAGNOSIS_DEADLINE_MS }).next();
      return undefined;
    } catch (error) {
      return cannotRead(this.#name, error);
    }
  }
}

export function cannotRead(cluster: string, error: unknown): string {
  return `cluster "${cluster}" cannot be read: ${messageOf(error)}`;
}

function filling(cluster: string): string {
  return `cluster "${cluster}" not ready for use yet; cluster client is being initialized`;
}
