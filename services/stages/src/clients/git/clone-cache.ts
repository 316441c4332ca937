import { randomUUID } from "node:crypto";
import { mkdir, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import { diskUsage, type Space, spaceAt } from "../../model/disk-usage.ts";
import { removeTree } from "../../model/remove-tree.ts";

/** A bare repository that one Promotion is using. */
export interface Clone {
  readonly project: string;
  /** Tells apart the repositories and credentials of one Project. */
  readonly key: string;
  readonly dir: string;
  /** How many Promotions have had it before. */
  readonly uses: number;
}

interface IdleClone extends Clone {
  readonly bytes: number;
  readonly expiry: NodeJS.Timeout;
}

/** Nothing packs or prunes a clone, so it is replaced before it grows slow. */
const MAX_USES = 50;
const MAX_IDLE_MS = 24 * 3_600_000;
const MAX_CLONES = 256;
/** As many as a Project's Promotions can use at once. */
const MAX_COPIES = 4;
const MAX_SHARE_OF_DISK = 1 / 8;

/**
 * The clones that earlier Promotions have left. One is moved out to be used, and moved back afterwards, so it never
 * has two users, and is lost with a Promotion that is cut short. What an earlier process has left is not trusted.
 */
export class CloneCache {
  readonly #root: string;
  readonly #maxBytes: number;
  readonly #emptied: Promise<void>;
  /** Oldest first. */
  readonly #idle = new Set<IdleClone>();

  constructor(root: string, maxMiB: number) {
    this.#root = root;
    this.#maxBytes = maxMiB * 2 ** 20;
    this.#emptied = remove(root);
  }

  /** Moves a clone to `dir`, which must not exist. Undefined if there is none. */
  async take(project: string, key: string, dir: string): Promise<(Clone & { bytes: number }) | undefined> {
    const found = this.#copiesOf(project, key).at(-1);
    if (found === undefined) return undefined;
    this.#forget(found);
    try {
      await mkdir(dirname(dir), { recursive: true, mode: 0o700 });
      await rename(found.dir, dir);
      return { project, key, dir, uses: found.uses + 1, bytes: found.bytes };
    } catch {
      await remove(found.dir);
      return undefined;
    }
  }

  /** Moves the clone here, unless it is worn out or there is no room. No program may be using it. */
  async keep(clone: Clone): Promise<void> {
    const [bytes, space] = [await diskUsage([clone.dir], undefined), spaceAt(clone.dir)];
    if (this.#isShort(space)) return this.drop();
    const limit = Math.min(this.#maxBytes, space.total * MAX_SHARE_OF_DISK);
    if (clone.uses + 1 >= MAX_USES || bytes > limit) return;

    const dir = join(this.#root, randomUUID());
    await this.#emptied;
    await mkdir(this.#root, { recursive: true, mode: 0o700 });
    await rename(clone.dir, dir);
    const expiry = setTimeout(() => void this.#evict([idle]), MAX_IDLE_MS).unref();
    const idle: IdleClone = { ...clone, dir, bytes, expiry };
    this.#idle.add(idle);

    const removals = [this.#evict(this.#copiesOf(clone.project, clone.key).slice(0, -MAX_COPIES))];
    for (const oldest of this.#idle)
      if (this.#idle.size > MAX_CLONES || this.#bytesOf() > limit) removals.push(this.#evict([oldest]));
    await Promise.all(removals);
  }

  /** Running Promotions come first. `room` is what they have left of their Project's share of the disk. */
  async makeRoom(project: string, room: number, space: Space): Promise<void> {
    if (this.#isShort(space)) await this.drop();
    else if (this.#bytesOf(project) > room) await this.drop(project);
  }

  /** Removes the clones of one Project, or of all. */
  drop(project?: string): Promise<void> {
    return this.#evict(this.#of(project));
  }

  #isShort({ free, total }: Space): boolean {
    return total < Infinity && free < Math.min(MAX_COPIES * this.#maxBytes, total / 2);
  }

  #bytesOf(project?: string): number {
    return this.#of(project).reduce((sum, { bytes }) => sum + bytes, 0);
  }

  #of(project: string | undefined): IdleClone[] {
    return [...this.#idle].filter((each) => project === undefined || each.project === project);
  }

  #copiesOf(project: string, key: string): IdleClone[] {
    return this.#of(project).filter((each) => each.key === key);
  }

  async #evict(clones: readonly IdleClone[]): Promise<void> {
    for (const clone of clones) this.#forget(clone);
    for (const { dir } of clones) await remove(dir);
  }

  #forget(clone: IdleClone): void {
    clearTimeout(clone.expiry);
    this.#idle.delete(clone);
  }
}

/** What cannot be removed is never used, and is tried again at the next start. */
function remove(dir: string): Promise<void> {
  return removeTree(dir).catch(() => {});
}
