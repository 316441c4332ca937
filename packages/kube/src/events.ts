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
  readonly onDropped: (notice: Event, error: unknown) => void;
}

interface Waiting {
  readonly about: Pick<KubeObject, "apiVersion" | "kind"> &
    Pick<KubeObject["metadata"], "name" | "uid" | "resourceVersion"> & { readonly namespace: string };
  readonly notice: Event;
  readonly at: number;
}

/** With more than `crowd` waiting, much is going on, and Events give way to it until more than `hurry` are. */
const BACKLOG = { crowd: 50, hurry: 2500, most: 5000 };
/** Giving way, a write is followed by a rest of so many times its length: the slower the server, the fewer. */
const REST = { factor: 4, maxMs: 1000 };
const HELPERS_AT_SHUTDOWN = 16;
const MAX_MESSAGE_LENGTH = 1024;
const MAX_NAME_STEM = 230;

/** Writes Events one at a time in the background: they are best effort, and must never delay an action. */
export class EventRecorder {
  readonly #client: KubeClient;
  readonly #options: RecorderOptions;
  readonly #waiting: Waiting[] = [];
  readonly #flushing = new AbortController();
  #writing: Promise<void> | undefined;

  constructor(client: KubeClient, options: RecorderOptions) {
    this.#client = client;
    this.#options = options;
  }

  record({ apiVersion, kind, metadata }: KubeObject, notice: Event): void {
    if (this.#waiting.length >= BACKLOG.most)
      return this.#options.onDropped(notice, new Error("too many Events are waiting"));
    const { name, namespace = "default", uid, resourceVersion } = metadata;
    const about = { apiVersion, kind, name, namespace, uid, resourceVersion };
    this.#waiting.push({ about, notice, at: Date.now() });
    this.#writing ??= this.#writeAll();
  }

  /** For shutting down. Resolves once every Event recorded so far is written or dropped. */
  async flush(): Promise<void> {
    this.#flushing.abort();
    const help = async (): Promise<void> => {
      while (this.#waiting.length > BACKLOG.crowd) await this.#writeNext();
    };
    await Promise.all([this.#writing, ...Array.from({ length: HELPERS_AT_SHUTDOWN }, help)]);
  }

  async #writeAll(): Promise<void> {
    while (this.#waiting.length > 0) {
      const startedAt = performance.now();
      await this.#writeNext();
      const restMs = Math.min((performance.now() - startedAt) * REST.factor, REST.maxMs);
      const { length } = this.#waiting;
      if (length > BACKLOG.crowd && length < BACKLOG.hurry) await sleep(restMs, this.#flushing.signal);
    }
    this.#writing = undefined;
  }

  /** In order, except that a warning does not wait behind a crowd. */
  async #writeNext(): Promise<void> {
    const isCrowded = this.#waiting.length > BACKLOG.crowd;
    const warning = isCrowded ? this.#waiting.findIndex(({ notice }) => notice.type === "Warning") : -1;
    for (const next of this.#waiting.splice(Math.max(warning, 0), 1))
      await this.#write(next).catch((error: unknown) => this.#options.onDropped(next.notice, error));
  }

  async #write({ about, notice, at }: Waiting): Promise<void> {
    const { kind, name, namespace } = about;
    const { annotations, source: component = this.#options.component, ...said } = notice;
    const stem = name.slice(0, MAX_NAME_STEM).replace(/[.-]+$/, "");
    await this.#client.homeOf({ kind }).create(KubeEvent, {
      metadata: {
        name: `${stem}.${at.toString(16)}${randomBytes(3).toString("hex")}`,
        namespace,
        ...(annotations && { annotations }),
      },
      involvedObject: about,
      ...said,
      message: notice.message.slice(0, MAX_MESSAGE_LENGTH),
      source: { component },
      reportingComponent: component,
      firstTimestamp: timestamp(at),
      lastTimestamp: timestamp(at),
      count: 1,
    });
  }
}
