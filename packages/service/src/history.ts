import { randomUUID } from "node:crypto";
import type { HistoryEntry } from "@slipway/api/timeline";
import { sleep } from "@slipway/async";
import type { Event } from "@slipway/kube";
import { controllerOf, type KubeObject, type ServiceName } from "@slipway/resources";

interface Parent {
  readonly kind: string;
  readonly name: string;
}

export interface HistoryOptions {
  readonly service: ServiceName;
  /** Reads from an Event who caused it, and which object it belongs under if that is not the controller. */
  readonly attribute?:
    ((event: Event) => { actor?: string | undefined; parent?: Parent | undefined }) | undefined;
  /** Retried until it succeeds. */
  readonly append: (entry: HistoryEntry) => Promise<void>;
  readonly onDropped: (entry: HistoryEntry) => void;
}

const MAX_WAITING = 5000;
const MAX_MESSAGE_LENGTH = 1024;
const RETRY_MS = 500;
/** Entries that follow another this closely go together, in one write to the connection. */
const BATCH = { ms: 200, most: 200 };

/**
 * Publishes what a service did for the timeline. Entries are queued in memory while the bus is down, and delay
 * nothing.
 */
export class History {
  readonly #options: HistoryOptions;
  readonly #waiting: HistoryEntry[] = [];
  readonly #stopped = new AbortController();
  #sending: Promise<void> | undefined;

  constructor(options: HistoryOptions) {
    this.#options = options;
  }

  /** Something that the service did or saw. */
  record(object: KubeObject, event: Event): void {
    const { type, reason, message } = event;
    const { actor = "", parent } = this.#options.attribute?.(event) ?? {};
    this.#add(object, { reason, message, actor, warning: type === "Warning" }, parent);
  }

  /** A change that a user asked for through the API, once it is stored. */
  request(object: KubeObject, actor: string, message: string): void {
    this.#add(object, { reason: "Requested", message, actor, warning: false });
  }

  /** Resolves once nothing is waiting. */
  async flush(): Promise<void> {
    await this.#sending;
  }

  stop(): void {
    this.#stopped.abort();
  }

  #add(
    object: KubeObject,
    fields: Pick<HistoryEntry, "reason" | "message" | "actor" | "warning">,
    parent: Parent | undefined = controllerOf(object),
  ): void {
    const entry = {
      ...fields,
      id: randomUUID(),
      time: new Date(),
      service: this.#options.service,
      kind: object.kind,
      namespace: object.metadata.namespace ?? "",
      name: object.metadata.name,
      parentKind: parent?.kind ?? "",
      parentName: parent?.name ?? "",
      message: fields.message.slice(0, MAX_MESSAGE_LENGTH),
    };
    if (this.#waiting.length >= MAX_WAITING) return this.#options.onDropped(entry);
    this.#waiting.push(entry);
    this.#sending ??= this.#send();
  }

  async #send(): Promise<void> {
    const { signal } = this.#stopped;
    while (this.#waiting.length > 0 && !signal.aborted) {
      const batch = this.#waiting.slice(0, BATCH.most);
      const results = await Promise.allSettled(batch.map(async (entry) => this.#options.append(entry)));
      const failed = batch.filter((_entry, index) => results[index]?.status === "rejected");
      this.#waiting.splice(0, batch.length, ...failed);
      if (failed.length > 0) await sleep(RETRY_MS, signal);
      else if (this.#waiting.length < BATCH.most) await sleep(BATCH.ms, signal);
    }
    this.#sending = undefined;
  }
}
