import { randomBytes } from "node:crypto";
import { sleep } from "@slipway/async";
import { KubeEvent, type KubeObject, type StringMap, timestamp } from "@slipway/resources";
import type { KubeClient } from "./client.ts";

/** What a Kubernetes Event says. */
export interface Event {
  readonly type: "Normal" | "Warning";
  readonly reason: string;
  readonly message: string;
  readonly annotations?: StringMap;
  /** The component to name as its source, where that is not the service. */
  readonly source?: string;
}

export interface RecorderOptions {
  readonly component: string;
  readonly onDropped: (event: Event, error: unknown) => void;
}

interface QueuedEvent {
  readonly about: Pick<KubeObject, "apiVersion" | "kind"> &
    Pick<KubeObject["metadata"], "name" | "uid" | "resourceVersion"> & { readonly namespace: string };
  readonly event: Event;
  readonly at: number;
}

/**
 * A backlog means that the service is busy, so Events are throttled to leave the API server to its other writes, until
 * the queue is half full.
 */
const BACKLOG = { throttleAbove: 50, throttleBelow: 2500, max: 5000 };
/** While throttled, each write is followed by a delay of `factor` times its duration, so a slower server gets fewer. */
const THROTTLE = { factor: 4, maxMs: 1000 };
const WRITERS_AT_SHUTDOWN = 16;
const MAX_MESSAGE_LENGTH = 1024;
const MAX_NAME_STEM = 230;

/** Writes Events one at a time in the background: they are best effort, and must never delay an action. */
export class EventRecorder {
  readonly #client: KubeClient;
  readonly #options: RecorderOptions;
  readonly #waiting: QueuedEvent[] = [];
  readonly #flushing = new AbortController();
  #writing: Promise<void> | undefined;

  constructor(client: KubeClient, options: RecorderOptions) {
    this.#client = client;
    this.#options = options;
  }

  record({ apiVersion, kind, metadata }: KubeObject, event: Event): void {
    if (this.#waiting.length >= BACKLOG.max)
      return this.#options.onDropped(event, new Error("too many Events are waiting"));
    const { name, namespace = "default", uid, resourceVersion } = metadata;
    const about = { apiVersion, kind, name, namespace, uid, resourceVersion };
    this.#waiting.push({ about, event, at: Date.now() });
    this.#writing ??= this.#writeAll();
  }

  /** For shutting down. Resolves once every Event recorded so far is written or dropped. */
  async flush(): Promise<void> {
    this.#flushing.abort();
    const drain = async (): Promise<void> => {
      while (this.#waiting.length > BACKLOG.throttleAbove) await this.#writeNext();
    };
    await Promise.all([this.#writing, ...Array.from({ length: WRITERS_AT_SHUTDOWN }, drain)]);
  }

  async #writeAll(): Promise<void> {
    while (this.#waiting.length > 0) {
      const startedAt = performance.now();
      await this.#writeNext();
      const delayMs = Math.min((performance.now() - startedAt) * THROTTLE.factor, THROTTLE.maxMs);
      const { length } = this.#waiting;
      if (length > BACKLOG.throttleAbove && length < BACKLOG.throttleBelow)
        await sleep(delayMs, this.#flushing.signal);
    }
    this.#writing = undefined;
  }

  /** Writes in order, except that a warning skips ahead of a backlog. */
  async #writeNext(): Promise<void> {
    const hasBacklog = this.#waiting.length > BACKLOG.throttleAbove;
    const warning = hasBacklog ? this.#waiting.findIndex(({ event }) => event.type === "Warning") : -1;
    for (const next of this.#waiting.splice(Math.max(warning, 0), 1))
      await this.#write(next).catch((error: unknown) => this.#options.onDropped(next.event, error));
  }

  async #write({ about, event, at }: QueuedEvent): Promise<void> {
    const { kind, name, namespace } = about;
    const { annotations, source: component = this.#options.component, ...fields } = event;
    const stem = name.slice(0, MAX_NAME_STEM).replace(/[.-]+$/, "");
    await this.#client.homeOf({ kind }).create(KubeEvent, {
      metadata: {
        name: `${stem}.${at.toString(16)}${randomBytes(3).toString("hex")}`,
        namespace,
        ...(annotations && { annotations }),
      },
      involvedObject: about,
      ...fields,
      message: event.message.slice(0, MAX_MESSAGE_LENGTH),
      source: { component },
      reportingComponent: component,
      firstTimestamp: timestamp(at),
      lastTimestamp: timestamp(at),
      count: 1,
    });
  }
}
