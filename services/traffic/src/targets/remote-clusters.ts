// The clusters that TrafficTargets name: each has a cache fed by the bus, and a client for writes.
import { messageOf, sleep } from "@slipway/async";
import { ClusterView, Fleet } from "@slipway/cluster";
import { type Credentials, KubeClient, PooledTransport } from "@slipway/kube";
import { accountOf, Cluster, type Kind, REMOTE_KINDS } from "@slipway/resources";
import type { Manager } from "@slipway/service";

/** Why a cluster cannot be read or written. */
export interface ClusterError {
  readonly error: string;
  /** Its caches are still filling, as after any restart. The last reported status is probably still true. */
  readonly isTransient?: boolean;
  /** A read failed. No event on the bus will say when to try again. */
  readonly shouldRetry?: boolean;
}

export interface RemoteClustersOptions {
  readonly secretNamespace: string;
  readonly secretVersions: Kind;
}

/** Each request in flight needs a connection, and a shift of many apps at once would open hundreds. */
const REQUESTS_PER_NAMESPACE = 32;
const CHECK_EVERY_MS = 250;
const DIAGNOSE_EVERY_MS = 2000;
const DIAGNOSIS_DEADLINE_MS = 3000;
/** How long a reachable cluster's caches may take to fill before its TrafficTargets report an error. */
const CACHE_FILL_GRACE_MS = 10_000;

export class RemoteClusters {
  readonly #fleet: Fleet<Connection>;
  #onConnect: (view: ClusterView) => void = () => {};
  #onChange: (cluster: string) => void = () => {};

  constructor(manager: Manager, options: RemoteClustersOptions) {
    const { cluster: home, client, log } = manager;
    const onChange = (cluster: string): void => this.#onChange(cluster);
    const connect = (name: string, credentials: Credentials): Connection => {
      const connection = new Connection(name, credentials, manager, () => onChange(name));
      this.#onConnect(connection.view);
      return connection;
    };
    this.#fleet = new Fleet({ ...options, home, client, log, connect, onChange });
  }

  /** `onChange` is called when the result of `viewOf` changes for a cluster. */
  listen(onConnect: (view: ClusterView) => void, onChange: (cluster: string) => void): void {
    this.#onConnect = onConnect;
    this.#onChange = onChange;
  }

  /** The cluster's view, if it is fresh, or else the reason. Never waits. */
  viewOf(
    name: string,
    isFresh: (view: ClusterView) => boolean,
  ): { readonly view: ClusterView } | ClusterError {
    const membership = this.#fleet.membershipOf(name);
    switch (membership.state) {
      case "unknown":
        return { error: `cluster "${name}" unknown; please check if cluster exists in management cluster` };
      case "unusable":
        return { error: `cluster "${name}" cannot be used: ${membership.cause}` };
      case "pending":
        return { error: notReadyYet(name), isTransient: true };
      case "connected": {
        const { view, error } = membership.connection;
        if (isFresh(view)) return { view };
        return error === undefined ? { error: notReadyYet(name), isTransient: true } : { error };
      }
    }
  }

  run(signal: AbortSignal): Promise<void> {
    return this.#fleet.run(signal);
  }
}

class Connection {
  readonly view: ClusterView;
  /** Why the view is stale, once that is known. */
  error: string | undefined;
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
    this.#client = new KubeClient(new PooledTransport(credentials), {
      userAgent: accountOf("traffic"),
      requestsPerNamespace: REQUESTS_PER_NAMESPACE,
    });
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
      this.error = undefined;
      onChange();
    });
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all([this.view.follow(signal), this.#explainStaleness(signal)]);
    this.#client.disconnect();
  }

  /** The bus does not say why a cache is stale, so this calls the cluster directly to find the cause. */
  async #explainStaleness(signal: AbortSignal): Promise<void> {
    // If the home cluster's cache is stale too, the bus is down and the cluster is not to blame.
    const isStaleAlone = (): boolean => !isReachable(this.view) && this.#home.isFresh([Cluster]);
    for (; !signal.aborted; await sleep(CHECK_EVERY_MS, signal)) {
      const since = performance.now();
      for (; isStaleAlone() && !signal.aborted; await sleep(DIAGNOSE_EVERY_MS, signal)) {
        const error =
          (await this.#diagnose(signal)) ??
          (performance.now() - since > CACHE_FILL_GRACE_MS ? notReadyYet(this.#name) : this.error);
        if (error === this.error || !isStaleAlone() || signal.aborted) continue;
        this.error = error;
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

/** A remote cluster counts as reachable while the gateway's watches of it are current. */
export function isReachable(view: ClusterView): boolean {
  return view.isFresh(REMOTE_KINDS);
}

export function cannotRead(cluster: string, error: unknown): string {
  return `cluster "${cluster}" cannot be read: ${messageOf(error)}`;
}

function notReadyYet(cluster: string): string {
  return `cluster "${cluster}" not ready for use yet; cluster client is being initialized`;
}
