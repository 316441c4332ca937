import { childSignal, messageOf, sleep } from "@slipway/async";
import { purgeClusters } from "@slipway/bus";
import { ClusterView, Fleet } from "@slipway/cluster";
import { Cluster, type Kind, REMOTE_KINDS, secretVersionsIn } from "@slipway/resources";
import type { Host } from "@slipway/service";
import { type Publishing, Watcher } from "./watcher.ts";

const POLL_MS = 250;
const RETRY_MS = 1000;

/** Mirrors each cluster that a Cluster names, over a connection of its own, so that none waits for another. */
export class RemoteClusters {
  readonly #host: Host;
  readonly #home: ClusterView;
  readonly #homeWatcher: Watcher;
  readonly #secretVersions: Kind;
  readonly #fleet: Fleet<Watcher>;
  /** True at the start, because a Cluster may have been deleted while no gateway was running. */
  #mayHaveLeftovers = true;

  constructor(host: Host, publishing: Publishing, homeWatcher: Watcher, secretNamespace: string) {
    const { client, bus, log } = host;
    this.#host = host;
    this.#homeWatcher = homeWatcher;
    this.#secretVersions = secretVersionsIn(secretNamespace);
    this.#home = new ClusterView({ client, bus, log, kinds: [Cluster, this.#secretVersions] });
    this.#fleet = new Fleet({
      home: this.#home,
      client,
      log,
      secretNamespace,
      secretVersions: this.#secretVersions,
      connect: (cluster, credentials) =>
        new Watcher({
          ...publishing,
          cluster,
          credentials,
          kinds: REMOTE_KINDS,
          log: log.child({ cluster }),
        }),
      onChange: () => (this.#mayHaveLeftovers = true),
    });
  }

  get watchers(): Watcher[] {
    return this.#fleet.connections;
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all([
      this.#home.follow(signal),
      this.#fleet.run(signal),
      this.#repeat(() => this.#announceSecrets(signal), "cannot list the Clusters", signal),
      this.#repeat(() => this.#purge(), "cannot purge the streams of dropped clusters", signal),
    ]);
  }

  /** Publishes the versions of the Secrets that Clusters name. Returns when those are no longer the same Secrets. */
  async #announceSecrets(parent: AbortSignal): Promise<void> {
    const names = new Set((await this.#home.list(Cluster)).map(({ metadata }) => metadata.name));
    const { signal, abort } = childSignal(parent);
    const check = (): void => {
      if (!this.#home.isFresh([Cluster])) return;
      const clusters = this.#home.peek(Cluster);
      if (clusters.length !== names.size || clusters.some(({ metadata }) => !names.has(metadata.name)))
        abort();
    };
    const timer = setInterval(check, POLL_MS);
    await this.#homeWatcher
      .mirrorSome(this.#secretVersions, ({ metadata }) => names.has(metadata.name), signal)
      .finally(() => clearInterval(timer));
  }

  async #purge(): Promise<void> {
    if (!this.#mayHaveLeftovers || !this.#home.isFresh([Cluster])) return;
    this.#mayHaveLeftovers = false;
    const isWanted = (name: string): boolean =>
      ["connected", "pending"].includes(this.#fleet.membershipOf(name).state);
    try {
      await purgeClusters(this.#host.bus.connection, isWanted);
    } catch (error) {
      this.#mayHaveLeftovers = true;
      throw error;
    }
  }

  async #repeat(work: () => Promise<void>, failure: string, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        await work();
        await sleep(POLL_MS, signal);
      } catch (error) {
        if (!signal.aborted) this.#host.log.warn({ cause: messageOf(error) }, failure);
        await sleep(RETRY_MS, signal);
      }
    }
  }
}
