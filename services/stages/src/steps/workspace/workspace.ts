import { lstatSync } from "node:fs";
import { mkdir, readlink } from "node:fs/promises";
import { dirname, isAbsolute, join, relative, sep } from "node:path";
import { TerminalError } from "../../model/terminal-error.ts";

const MAX_LINKS = 40;
/** So many parts of a path are looked at without leaving the main thread, which costs a tenth as much. */
const QUICK_PARTS = 16;
/** As in Linux. */
const MAX_PATH_LENGTH = 4096;

/** One Promotion's files. */
export class Workspace {
  /** Holds the two below. A task that is given it makes a `Workspace` of its own. */
  readonly dir: string;
  /** What a manifest's paths are relative to, and cannot leave. */
  readonly root: string;
  /** A directory that no manifest can name, for git directories, keys, and the homes of programs. */
  readonly privateDir: string;

  /** `dir` must have no symbolic link in it. */
  constructor(dir: string) {
    this.dir = dir;
    this.root = join(dir, "files");
    this.privateDir = join(dir, "private");
  }

  async create(): Promise<void> {
    for (const dir of [this.root, this.privateDir]) await mkdir(dir, { recursive: true, mode: 0o700 });
  }

  /** Where a manifest's path leads once its symbolic links are followed. It need not exist. */
  async resolve(path: string): Promise<string> {
    const refuse = (why: string): Error => new TerminalError(`the path ${JSON.stringify(path)} ${why}`);
    if (path.length > MAX_PATH_LENGTH)
      throw new TerminalError(`a path is longer than ${MAX_PATH_LENGTH} characters`);
    if (path.includes("\0")) throw refuse("is not a valid path");

    // As in Kargo, a leading slash means the root.
    const remaining = path.split("/");
    let [current, links, parts] = [this.root, 0, 0];
    for (let part = remaining.shift(); part !== undefined; part = remaining.shift()) {
      if (part.toLowerCase() === ".git") throw refuse("leads into a .git directory");
      if (part === ".." && current === this.root) throw refuse("leaves the working directory");
      current = join(current, part);

      if (++parts <= QUICK_PARTS && !mayBeLink(current)) continue;
      const target = await readlink(current).catch(() => undefined);
      if (target === undefined) continue;
      if (isAbsolute(target)) throw refuse("leaves the working directory by a symbolic link");
      if (++links > MAX_LINKS) throw refuse("has too many symbolic links");
      remaining.unshift(...target.split(sep));
      current = dirname(current);
    }
    return current;
  }

  /** A resolved path, as a message should show it. */
  display(path: string): string {
    return relative(this.root, path) || ".";
  }
}

function mayBeLink(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;
  } catch {
    return true;
  }
}
