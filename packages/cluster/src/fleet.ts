import { childSignal, messageOf, sleep } from "@slipway/async";
import { ApiError, type Credentials, type KubeClient } from "@slipway/kube";
import { Cluster, type Kind, Secret } from "@slipway/resources";
import type { Logger } from "pino";
import { type ClusterCredentials, credentialsOf } from "./cluster-credentials.ts";
import type { ClusterView } from "./cluster-view.ts";

/** What a service keeps for one cluster. */
export interface Connection {
  /** Works until the signal aborts, through every failure. */
  run(signal: AbortSignal): Promise<void>;
}

export type Membership<C> =
  | { readonly state: "connected"; readonly connection: C }
  | { readonly state: "unusable"; readonly cause: string }
  /** There is no such Cluster, or it has no Secret. */
  | { readonly state: "unknown" }
  /** Its Secret has yet to be read. */
  | { readonly state: "pending" };

export interface FleetOptions<C> {
  /** The cluster that Slipway runs in. It must cache Clusters and `secretVersions`. */
  readonly home: ClusterView;
  readonly client: KubeClient;
  readonly log: Logger;
  readonly secretNamespace: string;
  readonly secretVersions: Kind;
  readonly connect: (name: string, credentials: Credentials) => C;
  readonly onChange: (name: string) => void;
}

interface Member<C> {
  readonly membership: Membership<C>;
  readonly fingerprint: string;
  readonly stop?: () => Promise<void>;
}

/** The last read of a Cluster's Secret. */
interface SecretRead {
  /** The versions of the Cluster and the Secret that the bus showed at the time. */
  readonly versions: string;
  /** Whether the cache had the same version of the Secret, and so will report its next change. */
  readonly isConfirmed: boolean;
  readonly at: number;
}

const POLL_MS = 250;
const REREAD_UNCONFIRMED_MS = 5000;

/** Keeps one connection for each Cluster, made from its address and its Secret as they are now. */
export class Fleet<C extends Connection> {
  readonly #options: FleetOptions<C>;
  readonly #members = new Map<string, Member<C>>();
  readonly #secretReads = new Map<string, SecretRead>();

  constructor(options: FleetOptions<C>) {
    this.#options = options;
  }

  get connections(): C[] {
    return [...this.#members.values()].flatMap(({ membership }) =>
      membership.state === "connected" ? [membership.connection] : [],
    );
  }

  membershipOf(name: string): Membership<C> {
    const { home } = this.#options;
    const mayExist = !home.isFresh([Cluster]) || home.peekAt(Cluster, { name }) !== undefined;
    return this.#members.get(name)?.membership ?? { state: mayExist ? "pending" : "unknown" };
  }

  async run(signal: AbortSignal): Promise<void> {
    const { home } = this.#options;
    for (; !signal.aborted; await sleep(POLL_MS, signal)) {
      if (!home.isFresh([Cluster])) continue;
      await Promise.all(home.peek(Cluster).map((cluster) => this.#refresh(cluster, signal)));
      for (const name of this.#secretReads.keys())
        if (home.peekAt(Cluster, { name }) === undefined) await this.#drop(name);
    }
    for (const name of this.#secretReads.keys()) await this.#drop(name);
  }

  async #refresh(cluster: Cluster, signal: AbortSignal): Promise<void> {
    const { home, client, log, secretNamespace: namespace, secretVersions } = this.#options;
    const { name, resourceVersion } = cluster.metadata;
    const announced = home.peekAt(secretVersions, { namespace, name })?.metadata.resourceVersion;
    const [versions, at, last] = [
      `${resourceVersion}/${announced}`,
      performance.now(),
      this.#secretReads.get(name),
    ];
    if (last?.versions === versions && (last.isConfirmed || at - last.at < REREAD_UNCONFIRMED_MS)) return;

    this.#secretReads.set(name, { versions, at, isConfirmed: false });
    try {
      const secret = await client.get(Secret, { namespace, name }, { signal });
      const isConfirmed = home.isFresh([secretVersions]) && secret?.metadata.resourceVersion === announced;
      this.#secretReads.set(name, { versions, at, isConfirmed });
      await this.#adopt(cluster, secret, signal);
    } catch (error) {
      if (signal.aborted) return;
      log.warn({ cluster: name, cause: messageOf(error) }, "cannot read the cluster's Secret");
      // Other errors may be transient, so they leave the existing connection in place.
      if (error instanceof ApiError && error.status === 403) await this.#markUnusable(name, error);
    }
  }

  #adopt(cluster: Cluster, secret: Secret | undefined, signal: AbortSignal): Promise<void> {
    const { name } = cluster.metadata;
    if (secret === undefined) return this.#replace(name, "", () => ({ membership: { state: "unknown" } }));
    let credentials: ClusterCredentials;
    try {
      credentials = credentialsOf(cluster, secret);
    } catch (error) {
      return this.#markUnusable(name, error);
    }
    return this.#replace(name, credentials.fingerprint, () => {
      const connection = this.#options.connect(name, credentials);
      const life = childSignal(signal);
      const running = connection.run(life.signal);
      const stop = (): Promise<void> => {
        life.abort();
        return running;
      };
      return { membership: { state: "connected", connection }, stop };
    });
  }

  #markUnusable(name: string, error: unknown): Promise<void> {
    const cause = messageOf(error);
    return this.#replace(name, cause, () => ({ membership: { state: "unusable", cause } }));
  }

  /** The old connection ends before the new one begins, so that two never publish the same cluster. */
  async #replace(
    name: string,
    fingerprint: string,
    begin: () => Omit<Member<C>, "fingerprint">,
  ): Promise<void> {
    const old = this.#members.get(name);
    if (old?.fingerprint === fingerprint) return;
    this.#members.delete(name);
    await old?.stop?.();
    const member = { ...begin(), fingerprint };
    this.#members.set(name, member);
    const { membership } = member;
    const cause = membership.state === "unusable" ? membership.cause : undefined;
    this.#options.log.info({ cluster: name, state: membership.state, cause }, "a cluster's settings changed");
    this.#options.onChange(name);
  }

  async #drop(name: string): Promise<void> {
    const old = this.#members.get(name);
    this.#members.delete(name);
    this.#secretReads.delete(name);
    await old?.stop?.();
    this.#options.onChange(name);
  }
}
