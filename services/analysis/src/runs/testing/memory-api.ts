import { randomUUID } from "node:crypto";
import { Readable } from "node:stream";
import { collectionPath, KubeClient, objectPath } from "@slipway/kube";
import type { Kind, KubeObject, Ref } from "@slipway/resources";

type Answer = readonly [status: number, body: unknown];

/** Answers a call in the server's place. `proceed` lets the call take effect. */
export type Fault = (proceed: () => Answer) => Answer;

export const errorReply = (status: number, reason = "", message = reason): Answer => [
  status,
  { reason, message },
];

/** As much of an API server as runs need: objects, resourceVersions and merge patches. */
export class MemoryApi {
  readonly client = new KubeClient({
    disconnect() {},
    send: async ({ method, path: target, body }) => {
      const [path = ""] = target.split("?");
      const proceed = () => this.#answer(method, path, JSON.parse(body ?? "{}"));
      const index = this.#faults.findIndex(({ call }) => call.test(`${method} ${path}`));
      const [status, reply] = index < 0 ? proceed() : this.#faults.splice(index, 1)[0]!.fault(proceed);
      return { status, retryAfter: undefined, body: Readable.from(JSON.stringify(reply)) };
    },
  });

  readonly #objects = new Map<string, KubeObject>();
  readonly #faults: { call: RegExp; fault: Fault }[] = [];
  #version = 0;

  /** Grows with every write. */
  get version(): number {
    return this.#version;
  }

  /** Applies to the next call that matches, such as `PATCH /apis/…`. */
  failOnce(call: RegExp, fault: Fault): void {
    this.#faults.push({ call, fault });
  }

  list<T extends KubeObject>(kind: Kind<T>, namespace: string): T[] {
    return this.#under(collectionPath(kind, namespace)) as T[];
  }

  /** Merges a change into an object, or creates it. */
  apply(kind: Kind, ref: Ref, change: object): void {
    const path = objectPath(kind, ref);
    const { namespace, name } = ref;
    this.#store(
      path,
      merged(this.#objects.get(path) ?? { metadata: { namespace, name, uid: randomUUID() } }, change),
    );
  }

  remove(kind: Kind, ref: Ref): void {
    this.#objects.delete(objectPath(kind, ref));
  }

  #answer(method: string, path: string, body: KubeObject): Answer {
    if (method === "POST") {
      const target = `${path}/${body.metadata.name}`;
      if (this.#objects.has(target)) return errorReply(409, "AlreadyExists");
      return [201, this.#store(target, merged(body, { metadata: { uid: randomUUID() } }))];
    }
    if (/\/namespaces\/[^/]+\/[^/]+$/.test(path)) return [200, { metadata: {}, items: this.#under(path) }];

    const object = this.#objects.get(path);
    if (object === undefined) return errorReply(404, "NotFound");
    if (method === "DELETE") this.#objects.delete(path);
    if (method !== "PATCH") return [200, object];
    if (body.metadata.resourceVersion !== object.metadata.resourceVersion) return errorReply(409, "Conflict");
    return [200, this.#store(path, merged(object, body))];
  }

  #under(collection: string): KubeObject[] {
    return [...this.#objects]
      .filter(([path]) => path.startsWith(`${collection}/`))
      .map(([, object]) => object);
  }

  #store(path: string, object: unknown): KubeObject {
    const stored = merged(object, { metadata: { resourceVersion: String(++this.#version) } }) as KubeObject;
    this.#objects.set(path, stored);
    return stored;
  }
}

function merged(target: unknown, patch: unknown): unknown {
  if (typeof patch !== "object" || patch === null || Array.isArray(patch)) return patch;
  const result: Record<string, unknown> = { ...Object(target) };
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete result[key];
    else result[key] = merged(result[key], value);
  }
  return result;
}
