import { refOf } from "@slipway/resources";

/** A set of keys that gives them out in turns between namespaces, and in order within each. */
export class WaitingKeys {
  /** In the order of their turns. No set is empty. */
  readonly #namespaces = new Map<string, Set<string>>();
  #size = 0;

  get size(): number {
    return this.#size;
  }

  has(key: string): boolean {
    return this.#namespaces.get(refOf(key).namespace)?.has(key) ?? false;
  }

  add(key: string): void {
    const { namespace } = refOf(key);
    if (!this.has(key)) this.#size++;
    this.#namespaces.set(namespace, (this.#namespaces.get(namespace) ?? new Set<string>()).add(key));
  }

  delete(key: string): void {
    const { namespace } = refOf(key);
    const keys = this.#namespaces.get(namespace);
    if (keys?.delete(key)) this.#size--;
    if (keys?.size === 0) this.#namespaces.delete(namespace);
  }

  clear(): void {
    this.#namespaces.clear();
    this.#size = 0;
  }

  /** Removes the next key that passes both tests, and sends its namespace to the back. */
  take(hasRoom: (namespace: string) => boolean, isFree: (key: string) => boolean): string | undefined {
    for (const [namespace, keys] of this.#namespaces) {
      if (!hasRoom(namespace)) continue;
      for (const key of keys) {
        if (!isFree(key)) continue;
        this.#namespaces.delete(namespace);
        this.#namespaces.set(namespace, keys);
        this.delete(key);
        return key;
      }
    }
    return undefined;
  }
}
