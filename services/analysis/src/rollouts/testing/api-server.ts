import { timestamp } from "@slipway/resources";

function merged(target, patch) {
  if (typeof patch !== "object" || patch === null || Array.isArray(patch)) return patch;
  const result = typeof target === "object" && target !== null ? { ...target } : {};
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete result[key];
    else if (value !== undefined) result[key] = merged(result[key], value);
  }
  return result;
}

const asJson = (value) => JSON.parse(JSON.stringify(value));

/** A stand-in for the API server, with one namespace and a clock that is moved by hand. */
export class ApiServer {
  now = Date.parse("2030-01-01T00:00:00Z");
  #objects = new Map();
  #serial = 0;

  /** Changes whenever any object does. */
  get version() {
    return this.#serial;
  }

  all(kind) {
    return [...(this.#objects.get(kind)?.values() ?? [])];
  }

  get(kind, name) {
    return this.#objects.get(kind)?.get(name);
  }

  add(kind, draft) {
    const serial = String(++this.#serial);
    const identity = {
      namespace: "ns",
      uid: `uid-${serial}`,
      resourceVersion: serial,
      generation: 1,
      creationTimestamp: timestamp(this.now),
    };
    const object = {
      apiVersion: "v1",
      kind,
      ...asJson(draft),
      metadata: { ...identity, ...asJson(draft.metadata) },
    };
    this.#objects.set(kind, (this.#objects.get(kind) ?? new Map()).set(object.metadata.name, object));
    return object;
  }

  patch(kind, name, patch) {
    const before = this.get(kind, name);
    const generation = before.metadata.generation + Number("spec" in patch);
    this.#objects
      .get(kind)
      .set(
        name,
        merged(merged(before, patch), { metadata: { generation, resourceVersion: String(++this.#serial) } }),
      );
    return this;
  }

  remove(kind, name) {
    this.#objects.get(kind)?.delete(name);
    this.#serial++;
    return this;
  }
}
