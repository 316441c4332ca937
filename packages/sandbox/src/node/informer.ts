import { messageOf } from "@slipway/async";
import { type KubeClient, listWatch } from "@slipway/kube";
import type { Kind, KubeObject } from "@slipway/resources";
import type { Logger } from "pino";

/** A live copy of every object of one kind, by UID. */
export class Informer<T extends KubeObject> {
  readonly #kind: Kind<T>;
  #objects = new Map<string, T>();
  #synced = false;

  constructor(kind: Kind<T>) {
    this.#kind = kind;
  }

  get objects(): ReadonlyMap<string, T> {
    return this.#objects;
  }

  /** Whether the copy is complete, and the API server is reachable. */
  get synced(): boolean {
    return this.#synced;
  }

  /** Runs until the signal aborts. `onChange` gets the UIDs of objects that were added, changed or deleted. */
  async follow(
    client: KubeClient,
    log: Logger,
    signal: AbortSignal,
    onChange: (uids: string[]) => void,
  ): Promise<void> {
    let listed = new Map<string, T>();
    for await (const step of listWatch(client, this.#kind, { signal })) {
      switch (step.type) {
        case "listing":
          listed = new Map();
          break;
        case "listed":
          for (const object of step.objects) listed.set(object.metadata.uid, object);
          break;
        case "complete": {
          const uids = new Set([...this.#objects.keys(), ...listed.keys()]);
          this.#objects = listed;
          onChange([...uids]);
          break;
        }
        case "watching":
          this.#synced = true;
          break;
        case "changed":
          this.#objects.set(step.object.metadata.uid, step.object);
          onChange([step.object.metadata.uid]);
          break;
        case "deleted":
          this.#objects.delete(step.object.metadata.uid);
          onChange([step.object.metadata.uid]);
          break;
        case "interrupted":
          this.#synced = false;
          log.warn({ kind: this.#kind.kind, error: messageOf(step.error) }, "the watch was interrupted");
          break;
      }
    }
  }
}
