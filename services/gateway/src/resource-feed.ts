import type { ResourceEvent } from "@slipway/api/gateway";
import { childSignal, messageOf } from "@slipway/async";
import type { TopicItem } from "@slipway/bus";
import { OUTAGE_TIMERS } from "@slipway/cluster";
import { keyOf } from "@slipway/resources";

/** What one viewer has yet to be sent. It holds at most one event for an object, and shares that with the others. */
class Backlog {
  readonly #namespace: string;
  readonly #pending = new Map<string | typeof SYNCED, ResourceEvent | "synced">();
  readonly #sent = new Set<string>();
  #isSynced = false;
  wake = (): void => {};

  constructor(namespace: string) {
    this.#namespace = namespace;
  }

  add(event: ResourceEvent): void {
    if (this.#namespace !== "" && event.namespace !== this.#namespace) return;
    const key = keyOf(event);
    // A deletion matters only to a viewer who was sent the object.
    if (event.deleted && !this.#sent.has(key)) this.#pending.delete(key);
    else this.#pending.set(key, event);
    this.wake();
  }

  sync(): void {
    if (!this.#isSynced) this.#pending.set(SYNCED, "synced");
    this.#isSynced = true;
    this.wake();
  }

  take(): ResourceEvent | "synced" | undefined {
    for (const [key, next] of this.#pending) {
      this.#pending.delete(key);
      if (next !== "synced") this.#sent[next.deleted ? "delete" : "add"](keyOf(next));
      return next;
    }
    return undefined;
  }
}

const SYNCED = Symbol("synced");

/** One reading of a kind's stream, which all of its viewers share. It ends when it fails, or when the last one leaves. */
export class ResourceFeed {
  readonly #objects = new Map<string, ResourceEvent>();
  readonly #backlogs = new Set<Backlog>();
  readonly #reading = childSignal(undefined);

  constructor(read: (signal: AbortSignal) => AsyncIterable<TopicItem>) {
    void this.#follow(read);
  }

  get isOpen(): boolean {
    return !this.#reading.signal.aborted;
  }

  /** Every object of the namespace, or of all, then "synced", then each change. A slow viewer skips versions. */
  async *watch(namespace: string, signal: AbortSignal): AsyncGenerator<ResourceEvent | "synced"> {
    const backlog = new Backlog(namespace);
    const wake = (): void => backlog.wake();
    for (const event of this.#objects.values()) backlog.add(event);
    this.#backlogs.add(backlog);
    signal.addEventListener("abort", wake);
    try {
      while (!signal.aborted) {
        this.#reading.signal.throwIfAborted();
        const next = backlog.take();
        if (next === undefined) await new Promise<void>((resolve) => (backlog.wake = resolve));
        else yield next;
      }
    } finally {
      signal.removeEventListener("abort", wake);
      this.#backlogs.delete(backlog);
      if (this.#backlogs.size === 0) this.#end("nobody watches it");
    }
  }

  async #follow(read: (signal: AbortSignal) => AsyncIterable<TopicItem>): Promise<void> {
    // Without this, a viewer would take an outage for a quiet cluster.
    const silence = setTimeout(() => this.#end("its heartbeats have stopped"), OUTAGE_TIMERS.staleMs);
    try {
      for await (const item of read(this.#reading.signal)) {
        silence.refresh();
        this.#accept(item);
      }
    } catch (error) {
      this.#end(messageOf(error));
    } finally {
      clearTimeout(silence);
    }
  }

  #accept(item: TopicItem): void {
    // "synced" waits for a heartbeat, because a drained stream may have been left by a gateway that stopped long ago.
    if (item.type === "heartbeat") for (const backlog of this.#backlogs) backlog.sync();
    if (item.type !== "event") return;
    if (item.event.deleted) this.#objects.delete(keyOf(item.event));
    else this.#objects.set(keyOf(item.event), item.event);
    for (const backlog of this.#backlogs) backlog.add(item.event);
  }

  #end(cause: string): void {
    this.#reading.abort(new Error(cause));
    this.#objects.clear();
    for (const backlog of this.#backlogs) backlog.wake();
  }
}
