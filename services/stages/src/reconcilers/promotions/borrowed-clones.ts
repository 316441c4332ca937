import type { Clone, CloneCache } from "../../clients/git/clone-cache.ts";
import type { EarlierClones } from "../../steps/step.ts";
import type { Usage } from "./disk-quota.ts";

/** One Promotion's use of the cache. It can reach only its own Project's clones. */
export class BorrowedClones implements EarlierClones {
  readonly #cache: CloneCache;
  readonly #project: string;
  readonly #usage: Usage;
  /** By directory. */
  readonly #clones = new Map<string, Clone>();

  constructor(cache: CloneCache, project: string, usage: Usage) {
    this.#cache = cache;
    this.#project = project;
    this.#usage = usage;
  }

  async take(key: string, dir: string): Promise<boolean> {
    this.#clones.delete(dir);
    const clone = await this.#cache.take(this.#project, key, dir);
    if (clone === undefined) return false;
    this.#clones.set(dir, clone);
    // A move takes no free space, so the meter would not notice it.
    this.#usage.bytes += clone.bytes;
    return true;
  }

  offer(key: string, dir: string): void {
    this.#clones.set(dir, { project: this.#project, key, dir, uses: 0 });
  }

  /** Call it once, after the last step. */
  async giveBack(): Promise<void> {
    const clones = [...this.#clones.values()];
    this.#clones.clear();
    for (const clone of clones) await this.#cache.keep(clone);
  }
}
