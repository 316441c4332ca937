import { randomUUID } from "node:crypto";
import { Heartbeat, ResourceEvent } from "@slipway/api/gateway";
import { type KubeObject, published, setAsideReason } from "@slipway/resources";
import { writeTrace } from "@slipway/tracing";
import {
  headers,
  type JetStreamClient,
  type JetStreamManager,
  type MsgHdrs,
  type NatsConnection,
  type NatsError,
  StorageType,
} from "nats";
import { Batcher } from "./batcher.ts";
import { jetStreamOptions, replay, streamInfo } from "./replay.ts";
import { heartbeatSubject, stateSubject, streamOf, subjectsOf, type Topic } from "./subjects.ts";

export interface OpenOptions {
  readonly signal: AbortSignal;
  /** How many NATS servers are to hold the stream. */
  readonly copies: number;
  /** Called for each version that is published as a marked copy. */
  readonly onSetAside?: (object: KubeObject, reason: string) => void;
}

interface Message {
  readonly payload: Uint8Array;
  readonly header: MsgHdrs;
  readonly deleted: boolean;
}

export const TOMBSTONE_LIFE_MS = 5 * 60_000;

/** Raise this when the published format changes, so that objects left by an earlier release are replaced. */
const FORMAT_VERSION = 3;
/** Holds `uid/resourceVersion/format` or `deleted/format`, so that a stream can be compared by its headers alone. */
const VERSION_HEADER = "Slipway-Version";
const DELETED = `deleted/${FORMAT_VERSION}`;
const HEADER_ROOM_BYTES = 1024;
const MAX_IN_FLIGHT = 256;
/** The kinds share one connection, where a long queue of large objects would make every publication time out. */
const MAX_BYTES_IN_FLIGHT = 2 * 2 ** 20;
const MAX_EXPIRIES_AT_ONCE = 50;
/** The error codes of different NATS versions. A tombstone is missing once its object has been created again. */
const NO_SUCH_MESSAGE = [10037, 10043, 10057];

/**
 * Keeps one stream equal to one kind, sending only what differs from what the stream already holds.
 * After any method has thrown, close it and open another.
 */
export class Publisher {
  readonly #nats: NatsConnection;
  readonly #stream: JetStreamClient;
  readonly #manager: JetStreamManager;
  readonly #topic: Topic;
  readonly #onSetAside: OpenOptions["onSetAside"];
  readonly #versions = new Map<string, string>();
  /** Oldest first. */
  readonly #tombstones: { readonly sequence: number; readonly at: number }[] = [];
  readonly #batcher = new Batcher<Message>((subject, message) => this.#send(subject, message));
  readonly #inFlight = new Set<Promise<void>>();
  /** Counts what has been handed over since the last drain. */
  #bytes = 0;
  #firstError: { readonly error: unknown } | undefined;
  #epoch: string = randomUUID();
  #heartbeatSequence = 0;
  #listing = { id: "", startedAt: 0, unlisted: new Set<string>() };

  private constructor(nats: NatsConnection, manager: JetStreamManager, topic: Topic, options: OpenOptions) {
    this.#nats = nats;
    this.#stream = nats.jetstream({ timeout: 5000 });
    this.#manager = manager;
    this.#topic = topic;
    this.#onSetAside = options.onSetAside;
  }

  static async open(nats: NatsConnection, topic: Topic, options: OpenOptions): Promise<Publisher> {
    const publisher = new Publisher(
      nats,
      await nats.jetstreamManager(jetStreamOptions(nats)),
      topic,
      options,
    );
    await publisher.#ensureStream(options.copies);
    await publisher.#learnContents(options.signal);
    return publisher;
  }

  beginListing(): void {
    this.#listing = {
      id: randomUUID(),
      startedAt: performance.now(),
      unlisted: new Set(this.#versions.keys()),
    };
  }

  /** Publishes the deletions that happened while nobody was watching. */
  async endListing(): Promise<void> {
    for (const subject of this.#listing.unlisted) {
      const stored = ResourceEvent.decode(await this.#stored(subject));
      const last = stored.json === "" ? stored : this.#eventOf(JSON.parse(stored.json) as KubeObject);
      await this.#publish(subject, { ...last, deleted: true });
    }
    this.#listing.unlisted.clear();
  }

  async put(object: KubeObject): Promise<void> {
    const subject = stateSubject(this.#topic, object.metadata);
    this.#listing.unlisted.delete(subject);
    if (this.#versions.get(subject) !== versionOf(object.metadata))
      await this.#publish(subject, this.#eventOf(object));
  }

  remove(object: KubeObject): Promise<void> {
    return this.#publish(stateSubject(this.#topic, object.metadata), {
      ...this.#eventOf(object),
      deleted: true,
    });
  }

  /** Tells subscribers that the stream is complete and current as of this call. */
  async heartbeat(installed: boolean): Promise<void> {
    const { id, startedAt } = this.#listing;
    const heartbeat = {
      epoch: this.#epoch,
      listing: id,
      listingAgeMs: performance.now() - startedAt,
      installed,
    };
    await this.#drain();
    this.#throwIfFailed();
    // The expectation fails if the stream was wiped behind our back, or if another gateway writes to it.
    const { seq } = await this.#stream.publish(
      heartbeatSubject(this.#topic),
      Heartbeat.encode(heartbeat).finish(),
      {
        expect: { lastSubjectSequence: this.#heartbeatSequence },
      },
    );
    this.#heartbeatSequence = seq;
  }

  async expireTombstones(): Promise<void> {
    const due = this.#tombstones
      .slice(0, MAX_EXPIRIES_AT_ONCE)
      .filter(({ at }) => performance.now() - at > TOMBSTONE_LIFE_MS);
    for (const { sequence } of this.#tombstones.splice(0, due.length)) {
      // Not a purge of the subject: on NATS 2.9 that makes every reader skip what it has not yet been sent.
      await this.#manager.streams
        .deleteMessage(streamOf(this.#topic), sequence, false)
        .catch((error: unknown) => {
          if (!NO_SUCH_MESSAGE.includes((error as NatsError).api_error?.err_code ?? 0)) throw error;
        });
    }
  }

  /** Sends nothing more. A late message could overwrite what the next publisher has sent. */
  close(): void {
    this.#batcher.discard();
  }

  async #ensureStream(copies: number): Promise<void> {
    const name = streamOf(this.#topic);
    const { streams } = this.#manager;
    const found = await streamInfo(this.#manager, name);
    if (found?.config.num_replicas === copies) return;
    // The stream is safe to delete, because the listing fills it again.
    if (found !== undefined) await streams.delete(name);
    await streams.add({
      name,
      subjects: subjectsOf(this.#topic),
      // A file store can bring removed messages back after a crash.
      storage: StorageType.Memory,
      max_msgs_per_subject: 1,
      num_replicas: copies,
    });
  }

  async #learnContents(signal: AbortSignal): Promise<void> {
    for await (const message of replay(this.#nats, streamOf(this.#topic), { signal, headersOnly: true })) {
      if (message === "caughtUp") break;
      const { subject, seq: sequence } = message;
      const version = message.headers?.get(VERSION_HEADER) ?? "";
      if (subject === heartbeatSubject(this.#topic)) this.#heartbeatSequence = sequence;
      else if (version !== DELETED) this.#versions.set(subject, version);
      else this.#tombstones.push({ sequence, at: performance.now() });
    }
    if (this.#heartbeatSequence > 0)
      this.#epoch = Heartbeat.decode(await this.#stored(heartbeatSubject(this.#topic))).epoch;
  }

  async #stored(subject: string): Promise<Uint8Array> {
    return (await this.#manager.streams.getMessage(streamOf(this.#topic), { last_by_subj: subject })).data;
  }

  #eventOf(object: KubeObject): ResourceEvent {
    const { cluster = "", kind } = this.#topic;
    const { namespace = "", name, uid, resourceVersion } = object.metadata;
    const copy = published(kind, object);
    const reason = setAsideReason(copy);
    if (reason !== undefined) this.#onSetAside?.(copy, reason);
    return {
      cluster,
      group: kind.group,
      kind: kind.kind,
      namespace,
      name,
      uid,
      resourceVersion,
      deleted: false,
      json: JSON.stringify(copy),
    };
  }

  /** Does not wait for the acknowledgement. An error is thrown by a later call, at the latest by `heartbeat`. */
  async #publish(subject: string, event: ResourceEvent): Promise<void> {
    while (this.#inFlight.size >= MAX_IN_FLIGHT) await this.#inFlight.values().next().value;
    if (this.#bytes > MAX_BYTES_IN_FLIGHT) await this.#drain();
    this.#throwIfFailed();

    const limit = (this.#nats.info?.max_payload ?? Infinity) - HEADER_ROOM_BYTES;
    const whole = ResourceEvent.encode(event).finish();
    const payload = whole.length <= limit ? whole : ResourceEvent.encode({ ...event, json: "" }).finish();
    const header = headers();
    header.set(VERSION_HEADER, event.deleted ? DELETED : versionOf(event));
    writeTrace(header);
    if (event.deleted) this.#versions.delete(subject);
    else this.#versions.set(subject, versionOf(event));
    this.#bytes += payload.length;
    this.#batcher.add(subject, { payload, header, deleted: event.deleted });
  }

  async #drain(): Promise<void> {
    this.#batcher.flush();
    this.#bytes = 0;
    await Promise.all(this.#inFlight);
  }

  #send(subject: string, { payload, header, deleted }: Message): void {
    const acknowledged: Promise<void> = this.#stream
      .publish(subject, payload, { headers: header })
      .then(({ seq }) => {
        if (deleted) this.#tombstones.push({ sequence: seq, at: performance.now() });
      })
      .catch((error: unknown) => {
        this.#firstError ??= { error };
      })
      .finally(() => this.#inFlight.delete(acknowledged));
    this.#inFlight.add(acknowledged);
  }

  #throwIfFailed(): void {
    if (this.#firstError !== undefined) throw this.#firstError.error;
  }
}

function versionOf({ uid, resourceVersion }: Pick<ResourceEvent, "uid" | "resourceVersion">): string {
  return `${uid}/${resourceVersion}/${FORMAT_VERSION}`;
}
