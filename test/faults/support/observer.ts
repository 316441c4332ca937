// A watch of the tests' own, straight on the API server, from which every state of a namespace can be replayed.
import { expect } from "@jest/globals";
import { type KubeClient, listWatch } from "@slipway/kube";
import type { Kind } from "@slipway/resources";
import { eventually } from "../../support/index.ts";

const versionOf = ({ metadata }) => Number(metadata.resourceVersion);

export class Observer {
  readonly #client: KubeClient;
  readonly #kinds: Kind[];
  /** One for each time that the watch was started. It holds every version seen, by namespace. */
  readonly #sessions = [];
  #stop = async () => {};

  constructor(client: KubeClient, kinds: Kind[]) {
    this.#client = client;
    this.#kinds = kinds;
  }

  async start() {
    const [stopping, session] = [new AbortController(), { from: 0, seen: new Map() }];
    this.#sessions.push(session);
    const note = (kind, object, isGone = false) => {
      const { namespace = "", managedFields: _, ...metadata } = object.metadata;
      const entry = { kind: kind.kind, object: { ...object, metadata }, isGone };
      if (!session.seen.get(namespace)?.push(entry)) session.seen.set(namespace, [entry]);
    };

    const following = await Promise.all(
      this.#kinds.map(async (kind) => {
        const steps = listWatch(this.#client, kind, { signal: stopping.signal });
        for (let { value } = await steps.next(); value.type !== "watching"; { value } = await steps.next())
          for (const object of value.objects ?? []) {
            note(kind, object);
            session.from = Math.max(session.from, versionOf(object));
          }
        const done = (async () => {
          for await (const { type, object } of steps) if (object) note(kind, object, type === "deleted");
        })();
        return { done };
      }),
    );
    this.#stop = async () => {
      stopping.abort();
      await Promise.all(following.map(({ done }) => done));
    };
  }

  stop() {
    return this.#stop();
  }

  /** The latest that was seen of a namespace: for each kind, its objects. */
  now(namespace: string) {
    const objects = new Map();
    for (const entry of this.#sessions.at(-1).seen.get(namespace) ?? []) apply(objects, entry);
    return this.#stateOf(objects);
  }

  /** Waits until all that the API server has of a namespace has been seen. */
  catchUp(namespace: string, kinds: Kind[]) {
    return eventually(async () => {
      const stored = await Promise.all(kinds.map((kind) => this.#client.list(kind, { namespace })));
      const seen = this.now(namespace);
      const versions = (objects) => objects.map(versionOf).sort((a, b) => a - b);
      expect(kinds.map(({ kind }) => versions(seen[kind]))).toEqual(stored.map(versions));
    });
  }

  /** The state after each write, in the order in which etcd took them. */
  *states(namespace: string, fromSession: number) {
    for (const { from, seen } of this.#sessions.slice(fromSession)) {
      const objects = new Map();
      for (const entry of (seen.get(namespace) ?? []).toSorted(
        (a, b) => versionOf(a.object) - versionOf(b.object),
      )) {
        apply(objects, entry);
        const version = versionOf(entry.object);
        if (version >= from)
          yield {
            version,
            cause: `${entry.kind} ${entry.object.metadata.name}`,
            state: this.#stateOf(objects),
          };
      }
    }
  }

  get session() {
    return this.#sessions.length - 1;
  }

  #stateOf(objects) {
    const state = Object.fromEntries(this.#kinds.map(({ kind }) => [kind, []]));
    for (const { kind, object } of objects.values()) state[kind].push(object);
    return state;
  }
}

function apply(objects, entry) {
  if (entry.isGone) objects.delete(entry.object.metadata.uid);
  else objects.set(entry.object.metadata.uid, entry);
}
