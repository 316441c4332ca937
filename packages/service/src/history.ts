import { randomUUID } from "node:crypto";
import type { HistoryEntry } from "@slipway/api/timeline";
import { sleep } from "@slipway/async";
import type { Event } from "@slipway/kube";
import { controllerOf, KARGO_GROUP, type KubeObject, type ServiceName, Stage } from "@slipway/resources";

export interface HistoryOptions {
  readonly service: ServiceName;
  /** Is tried again if it fails. */
  readonly append: (entry: HistoryEntry) => Promise<void>;
  readonly onDropped: (entry: HistoryEntry) => void;
}

const MAX_WAITING = 5000;
const MAX_MESSAGE_LENGTH = 1024;
const RETRY_MS = 500;
const FACTS = { actor: `event.${KARGO_GROUP}/actor`, stage: `event.${KARGO_GROUP}/stage-name` };

/** Tells the timeline what a service did. Entries wait in memory while the bus is down, and delay nothing. */
export class History {
  readonly #options: HistoryOptions;
  readonly #waiting: HistoryEntry[] = [];
  readonly #stopped = new AbortController();
  #sending: Promise<void> | undefined;

  constructor(options: HistoryOptions) {
    this.#options = options;
  }

  /** Something that the service did or saw. */
  record(object: KubeObject, { type, reason, message, annotations = {} }: Event): void {
    const { [FACTS.actor]: actor = "", [FACTS.stage]: stage } = annotations;
    const told = { reason, message, actor, warning: type === "Warning" };
    this.#add(object, told, stage === undefined ? undefined : { kind: Stage.kind, name: stage });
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
    told: Pick<HistoryEntry, "reason" | "message" | "actor" | "warning">,
    parent: { kind: string; name: string } | undefined = controllerOf(object),
  ): void {
    const entry = {
      ...told,
      id: randomUUID(),
      time: new Date(),
      service: this.#options.service,
      kind: object.kind,
      namespace: object.metadata.namespace ?? "",
      name: object.metadata.name,
      parentKind: parent?.kind ?? "",
      parentName: parent?.name ?? "",
      message: told.message.slice(0, MAX_MESSAGE_LENGTH),
    };
    if (this.#waiting.length >= MAX_WAITING) return this.#options.onDropped(entry);
    this.#waiting.push(entry);
    this.#sending ??= this.#send();
  }

  async #send(): Promise<void> {
    const { signal } = this.#stopped;
    for (let [entry] = this.#waiting; entry !== undefined && !signal.aborted; [entry] = this.#waiting) {
      try {
        await this.#options.append(entry);
        this.#waiting.shift();
      } catch {
        await sleep(RETRY_MS, signal);
      }
    }
    this.#sending = undefined;
  }
}
