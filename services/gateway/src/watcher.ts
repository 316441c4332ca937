import { messageOf, sleep } from "@slipway/async";
import { OUTAGE_TIMERS } from "@slipway/cluster";
import { ApiError, collectionPath, type Credentials, KubeClient, MultiplexedTransport } from "@slipway/kube";
import { type Kind, type KubeObject, Service } from "@slipway/resources";
import type { Ownership } from "@slipway/runtime";
import type { Logger } from "@slipway/service";
import { Mirror, type MirrorOptions } from "./mirror.ts";

/** What the watchers of all clusters have in common. */
export interface Publishing extends Pick<MirrorOptions, "bus" | "copies"> {
  readonly ownership: Ownership;
}

export interface WatcherOptions extends Publishing {
  /** The name of a Cluster. Absent for the cluster that Slipway runs in. */
  readonly cluster?: string;
  readonly credentials: Credentials;
  readonly kinds: readonly Kind[];
  readonly log: Logger;
}

const PROBE_DEADLINE_MS = 2000;
/** One slow answer only costs a heartbeat. Dropping the connection makes a busy API server serve every watch anew. */
const MISSES_BEFORE_RECONNECTING = 3;

/** Mirrors this replica's share of one cluster's kinds onto the bus, over one connection that it keeps probing. */
export class Watcher {
  readonly cluster: string | undefined;
  readonly mirrors: readonly Mirror[];
  readonly #partialMirrors = new Set<Mirror>();
  readonly #mirrorOptions: MirrorOptions;
  readonly #client: KubeClient;
  readonly #ownership: Ownership;
  readonly #log: Logger;

  constructor({ cluster, credentials, kinds, bus, copies, ownership, log }: WatcherOptions) {
    const transport = new MultiplexedTransport(credentials);
    const client = new KubeClient(transport, { userAgent: "slipway-gateway" });
    // On HTTP/1.1 the probe says nothing of a watch's own connection, so a frozen one must end by itself, and soon.
    const watchSeconds = (): number => (transport.multiplexed ? 300 + Math.floor(Math.random() * 300) : 5);
    this.cluster = cluster;
    this.#mirrorOptions = { cluster, client, bus, copies, log, watchSeconds };
    this.mirrors = kinds.map((kind) => new Mirror(kind, this.#mirrorOptions));
    this.#client = client;
    this.#ownership = ownership;
    this.#log = log;
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all([
      ...this.mirrors.map((mirror) => this.#runWhileOwner(mirror, signal)),
      this.#probe(signal),
    ]);
    this.#client.disconnect();
  }

  /** Mirrors some objects of one more kind, over the same connection, until the signal aborts. */
  async mirrorSome(kind: Kind, wants: (object: KubeObject) => boolean, signal: AbortSignal): Promise<void> {
    const mirror = new Mirror(kind, { ...this.#mirrorOptions, wants });
    this.#partialMirrors.add(mirror);
    await this.#runWhileOwner(mirror, signal);
    this.#partialMirrors.delete(mirror);
  }

  #runWhileOwner(mirror: Mirror, signal: AbortSignal): Promise<void> {
    return this.#ownership.whileOwner(mirror.key, signal, (ownerSignal) => mirror.run(ownerSignal));
  }

  /** A quiet watch and a frozen one look alike. A consistent read on the same connection tells them apart. */
  async #probe(signal: AbortSignal): Promise<void> {
    const probe = {
      path: collectionPath(Service, "default"),
      query: { limit: 1 },
      timeoutMs: PROBE_DEADLINE_MS,
      signal,
    };
    let misses = 0;
    while (!signal.aborted) {
      const startedAt = performance.now();
      try {
        await this.#client.call({ ...probe, method: "GET" });
        misses = 0;
        for (const mirror of [...this.mirrors, ...this.#partialMirrors]) mirror.beat(startedAt);
      } catch (error) {
        if (++misses === 1 && !signal.aborted)
          this.#log.warn({ cause: messageOf(error) }, "the API server missed a probe");
        if (misses % MISSES_BEFORE_RECONNECTING === 0 && !(error instanceof ApiError))
          this.#client.disconnect();
      }
      await sleep(Math.max(startedAt + OUTAGE_TIMERS.heartbeatMs - performance.now(), 0), signal);
    }
  }
}
