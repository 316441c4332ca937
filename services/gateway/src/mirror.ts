import { backoff, childSignal, type ChildSignal, messageOf, sleep } from "@slipway/async";
import { type Bus, Publisher, streamOf } from "@slipway/bus";
import { OUTAGE_TIMERS } from "@slipway/cluster";
import { type KubeClient, listWatch } from "@slipway/kube";
import { keyOf, type Kind, type KubeObject, subsetName } from "@slipway/resources";
import type { Logger } from "@slipway/service";
import { inSpan, NO_TRACE } from "@slipway/tracing";

export interface MirrorOptions {
  readonly cluster?: string | undefined;
  /** Which objects to publish; by default all. Its answer for a name must never change. */
  readonly wants?: (object: KubeObject) => boolean;
  readonly client: KubeClient;
  readonly bus: Bus;
  /** How many NATS servers are to hold the stream. */
  readonly copies: number;
  readonly log: Logger;
  readonly watchSeconds: () => number;
}

/** A watch that is open, and follows a complete listing. */
interface Watch {
  readonly since: number;
  readonly sendHeartbeat: () => void;
}

const RETRY = { firstMs: 100, maxMs: 1000 };
/** For when NATS is up but rejects the objects, as when it is full. Each retry costs a whole listing. */
const RETRY_AFTER_LISTING = { firstMs: 100, maxMs: 30_000 };

/** Keeps one kind's stream equal to the API server's objects. */
export class Mirror {
  readonly kind: Kind;
  /** The key by which mirrors are sharded across replicas. */
  readonly key: string;
  readonly #options: MirrorOptions;
  #watch: Watch | undefined;
  #heartbeatAt = -Infinity;

  constructor(kind: Kind, options: MirrorOptions) {
    this.kind = kind;
    this.key = streamOf({ cluster: options.cluster, kind });
    this.#options = { ...options, log: options.log.child({ kind: subsetName(kind) }) };
  }

  /** Whether subscribers have lately been told that the kind is current. */
  get isCurrent(): boolean {
    return performance.now() - this.#heartbeatAt < OUTAGE_TIMERS.staleMs;
  }

  /** Call when a request sent to the API server at this time has been answered. */
  beat(askedAt: number): void {
    if (this.#watch !== undefined && this.#watch.since <= askedAt) this.#watch.sendHeartbeat();
  }

  /** After any NATS error it starts again, comparing the stream with a new listing. */
  async run(signal: AbortSignal): Promise<void> {
    for (let failures = 1; !signal.aborted; failures++) {
      const publisher = await this.#open(signal);
      if (publisher === undefined) return;

      const attempt = childSignal(signal);
      await this.#publish(publisher, attempt).catch(attempt.abort);
      publisher.close();
      if (this.#heartbeatAt !== -Infinity) failures = 1;
      [this.#watch, this.#heartbeatAt] = [undefined, -Infinity];
      if (!signal.aborted)
        this.#options.log.warn({ cause: messageOf(attempt.signal.reason) }, "cannot publish; starting again");
      await sleep(backoff(RETRY_AFTER_LISTING, failures), signal);
    }
  }

  /** Waits for NATS. Undefined when the signal aborts first. */
  async #open(signal: AbortSignal): Promise<Publisher | undefined> {
    const { cluster, bus, copies, log } = this.#options;
    const onSetAside = ({ metadata }: KubeObject, reason: string): void =>
      log.warn({ key: keyOf(metadata), reason }, "an object is set aside");
    for (let failures = 1; !signal.aborted; failures++) {
      try {
        return await Publisher.open(
          bus.connection,
          { cluster, kind: this.kind },
          { signal, copies, onSetAside },
        );
      } catch (error) {
        // The first try usually comes before the connection does.
        if (failures === 3) log.warn({ cause: messageOf(error) }, "cannot open the stream; retrying");
        await sleep(backoff(RETRY, failures), signal);
      }
    }
    return undefined;
  }

  /** A change begins a trace. */
  #traced({ metadata }: KubeObject, publish: () => Promise<void>): Promise<void> {
    const attributes = {
      "slipway.key": keyOf(metadata),
      "slipway.resource_version": metadata.resourceVersion,
    };
    return inSpan(
      { name: `publish ${this.kind.kind}`, kind: "PRODUCER", parent: NO_TRACE, attributes },
      publish,
    );
  }

  async #publish(publisher: Publisher, { signal, abort }: ChildSignal): Promise<void> {
    const { client, log, watchSeconds, wants = () => true } = this.#options;
    let installed = false;
    let justListed = false;
    let beating = false;

    const heartbeat = async (): Promise<void> => {
      await publisher.heartbeat(installed);
      if (!signal.aborted) this.#heartbeatAt = performance.now();
      await publisher.expireTombstones();
    };
    const sendHeartbeat = (): void => {
      if (beating || signal.aborted) return;
      beating = true;
      heartbeat().then(() => (beating = false), abort);
    };
    const onWatchEnded = (): void => (this.#watch = undefined);

    for await (const step of listWatch(client, this.kind, { signal, watchSeconds, onWatchEnded })) {
      switch (step.type) {
        case "listing":
          this.#watch = undefined;
          publisher.beginListing();
          break;
        case "listed":
          for (const object of step.objects.filter(wants)) await publisher.put(object);
          break;
        case "complete":
          await publisher.endListing();
          [installed, justListed] = [step.installed, true];
          log.info(installed ? "listed" : "waiting for the kind's CRD");
          break;
        case "watching":
          this.#watch = { since: performance.now(), sendHeartbeat };
          // A resumed watch has yet to deliver what it missed, or to say that its version has expired.
          if (justListed) sendHeartbeat();
          justListed = false;
          break;
        case "changed":
          if (wants(step.object)) await this.#traced(step.object, () => publisher.put(step.object));
          break;
        case "deleted":
          if (wants(step.object)) await this.#traced(step.object, () => publisher.remove(step.object));
          break;
        case "interrupted":
          [this.#watch, justListed] = [undefined, false];
          log.warn({ cause: messageOf(step.error) }, "the watch was interrupted");
          break;
      }
    }
  }
}
