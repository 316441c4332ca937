// Decides what an archive's entries become, before anything is written.
import { createReadStream } from "node:fs";
import { posix } from "node:path";
import { defineTask } from "@slipway/workers/task";
import type { ReadEntry } from "tar";
import { ignoreMatcher } from "../files/globs.ts";
import { Tally } from "./limits.ts";

type Header = Pick<ReadEntry, "path" | "type" | "size" | "linkpath">;

interface Options {
  readonly stripComponents: number;
  readonly ignore: string;
}

export type Item =
  | { readonly kind: "directory" }
  /** `index` counts the archive's regular files. A hard link has the index of the file that it repeats. */
  | { readonly kind: "file"; readonly index: number; readonly size: number }
  | { readonly kind: "link"; readonly target: string };

export interface Extraction {
  /** By path, parents first. Every parent is a directory, so nothing is ever written through a link. */
  readonly items: Map<string, Item>;
  /** The entries that are unsafe, or of a kind that cannot be committed. */
  readonly leftOut: string[];
}

const MAX_PATH_BYTES = 1024;
const MAX_NAME_BYTES = 255;

export function isRegularFile({ type }: Pick<Header, "type">): boolean {
  return type === "File" || type === "OldFile" || type === "ContiguousFile";
}

/** `file` is not compressed. */
export const extractionTask = defineTask(
  "reading the archive",
  async ({ file, ...options }: Options & { readonly file: string }): Promise<Extraction> => {
    const { Parser } = await import("tar");
    const planner = new Planner(options);
    const parser = new Parser({ filter: () => false })
      .on("ignoredEntry", (entry: ReadEntry) => planner.add(entry))
      .on("warn", (_code: string, message: string) => {
        throw new Error(`it is not a valid tar archive: ${message}`);
      });
    for await (const chunk of createReadStream(file) as AsyncIterable<Buffer>) parser.write(chunk);
    parser.end();
    return { items: planner.items, leftOut: planner.leftOut };
  },
  { timeoutSeconds: 60 },
);

class Planner implements Extraction {
  readonly items = new Map<string, Item>();
  readonly leftOut: string[] = [];
  readonly #strip: number;
  readonly #isIgnored: ReturnType<typeof ignoreMatcher>;
  readonly #tally = new Tally();
  /** By their names in the archive, for hard links. */
  readonly #files = new Map<string, Item>();
  readonly #ignoredDirs = new Set<string>();
  #fileCount = 0;

  constructor({ stripComponents, ignore }: Options) {
    this.#strip = stripComponents;
    this.#isIgnored = ignoreMatcher(ignore);
  }

  add(header: Header): void {
    const parts = partsOf(header.path);
    // As in GNU tar, a leading `./` counts as a component.
    const kept = parts.slice(this.#strip).filter((part) => part !== ".");
    const path = kept.join("/");
    const item = this.#itemOf(header, kept.length - 1);
    if (item?.kind === "file") this.#files.set(posix.normalize(header.path), item);

    const git = kept.findIndex(isGit);
    const isWanted =
      path !== "" &&
      git < 0 &&
      this.#enter(posix.dirname(path)) &&
      !this.#isIgnored(path, item?.kind === "directory");
    this.#tally.add(isWanted && item?.kind === "file" ? item.size : 0);
    if (isWanted && item) this.#put(path, item);
    else if (isWanted) this.leftOut.push(path);
    else if (git >= 0) this.leftOut.push(kept.slice(0, git + 1).join("/"));
  }

  #itemOf(header: Header, depth: number): Item | undefined {
    const { type, size, linkpath = "" } = header;
    if (isRegularFile(header)) return { kind: "file", index: this.#fileCount++, size };
    if (type === "Directory") return { kind: "directory" };
    if (type === "Link") return this.#files.get(posix.normalize(linkpath));
    return type === "SymbolicLink" && staysInside(linkpath, depth)
      ? { kind: "link", target: linkpath }
      : undefined;
  }

  /** Adds a directory that the archive only implies. False if it is ignored. */
  #enter(dir: string): boolean {
    if (dir === "." || this.items.get(dir)?.kind === "directory") return true;
    if (this.#ignoredDirs.has(dir)) return false;
    this.#tally.add(0);
    const isWanted = this.#enter(posix.dirname(dir)) && !this.#isIgnored(dir, true);
    if (isWanted) this.#put(dir, { kind: "directory" });
    else this.#ignoredDirs.add(dir);
    return isWanted;
  }

  /** A later entry replaces an earlier one, as when an archive has been appended to. */
  #put(path: string, item: Item): void {
    const earlier = this.items.get(path);
    if (earlier && (earlier.kind === "directory") !== (item.kind === "directory"))
      throw new Error(`${JSON.stringify(path)} is both a directory and a file or link`);
    this.items.set(path, item);
  }
}

function partsOf(path: string): string[] {
  const parts = path.split("/").filter(Boolean);
  if (
    Buffer.byteLength(path) > MAX_PATH_BYTES ||
    parts.some((part) => Buffer.byteLength(part) > MAX_NAME_BYTES)
  )
    throw new Error(`the path ${JSON.stringify(path.slice(0, 60))}… is too long`);
  if (path.startsWith("/") || parts.includes("..") || path.includes("\0"))
    throw new Error(`the path ${JSON.stringify(path)} leads outside outPath`);
  return parts;
}

function isGit(name: string): boolean {
  return name.toLowerCase() === ".git";
}

/** A `..` may only come first. After another link it could lead anywhere. */
function staysInside(target: string, depth: number): boolean {
  const parts = target.split("/").filter((part) => part !== "" && part !== ".");
  const ups = parts.lastIndexOf("..") + 1;
  return (
    /^[^/\0][^\0]*$/.test(target) &&
    target.length <= MAX_PATH_BYTES &&
    ups <= depth &&
    parts.every((part, index) => (index < ups ? part === ".." : !isGit(part)))
  );
}
