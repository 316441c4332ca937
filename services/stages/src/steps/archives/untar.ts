import { createReadStream, createWriteStream } from "node:fs";
import { copyFile, mkdir, rename, rm, stat, symlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { messageOf } from "@slipway/async";
import type { ReadEntry } from "tar";
import { z } from "zod";
import { TerminalError } from "../../model/terminal-error.ts";
import { nonEmpty } from "../files/fields.ts";
import { defineStep } from "../step.ts";
import { findFile, makeDirectory, statOf } from "../workspace/files.ts";
import { withTemporaryDir } from "../workspace/temporary.ts";
import { type Extraction, extractionTask, isRegularFile } from "./extraction.ts";
import { MAX_ARCHIVE_BYTES } from "./limits.ts";

const GZIP = "1f8b";
const ZSTD = "28b52ffd";
const BLOCK_BYTES = 512;
const MAX_NAMED = 5;

export const untar = defineStep({
  isLocal: true,
  config: z.strictObject({
    inPath: nonEmpty,
    outPath: nonEmpty,
    stripComponents: z.int().min(0).default(0),
    ignore: z.string().default(""),
  }),
  async run({ inPath, outPath, ...options }, { workspace, offload, signal }) {
    const source = await findFile(workspace, inPath, MAX_ARCHIVE_BYTES);
    const destination = await workspace.resolve(outPath);
    if (destination === workspace.root)
      throw new TerminalError("outPath is replaced, so it cannot be the working directory itself");
    if ((await statOf(destination))?.isFile()) throw new TerminalError(`${outPath} is a file`);

    function refuse(cause: unknown): never {
      signal.throwIfAborted();
      throw new TerminalError(`${inPath}: ${messageOf(cause)}`, { cause });
    }

    return withTemporaryDir(workspace, async (dir) => {
      const file = await decompressed(source, join(dir, "archive"), signal).catch(refuse);
      const extraction = await offload(extractionTask, { file, ...options }).catch(refuse);
      if (extraction.items.size === 0) refuse("it has nothing to extract; check stripComponents and ignore");
      const tree = await extract(file, extraction, dir, signal);

      await makeDirectory(workspace, workspace.display(dirname(destination)));
      await rm(destination, { recursive: true, force: true });
      await rename(tree, destination);
      return { status: "Succeeded", ...noteOn(extraction) };
    });
  },
});

/** The tar library would decompress by itself, with no limit on the size. */
async function decompressed(source: string, copy: string, signal: AbortSignal): Promise<string> {
  const file = (await startOf(source)).startsWith(GZIP) ? copy : source;
  if (file === copy)
    await pipeline(createReadStream(source), createGunzip(), limited, createWriteStream(copy), { signal });
  const start = await startOf(file);
  if (start.startsWith(GZIP) || start === ZSTD || (await stat(file)).size % BLOCK_BYTES !== 0)
    throw new Error("it is not a whole tar archive, plain or gzipped");
  return file;
}

async function startOf(file: string): Promise<string> {
  return (await buffer(createReadStream(file, { end: 3 }))).toString("hex");
}

async function* limited(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  let size = 0;
  for await (const chunk of chunks) {
    if ((size += chunk.length) > MAX_ARCHIVE_BYTES)
      throw new Error(`it decompresses to more than ${MAX_ARCHIVE_BYTES >> 20} MiB`);
    yield chunk;
  }
}

/** The library writes only regular files, and under their numbers. No name from the archive reaches it. */
async function extract(
  file: string,
  { items }: Extraction,
  dir: string,
  signal: AbortSignal,
): Promise<string> {
  const [numbered, tree] = [join(dir, "numbered"), join(dir, "tree")];
  for (const each of [numbered, tree]) await mkdir(each);

  const wanted = new Set([...items.values()].flatMap((item) => (item.kind === "file" ? item.index : [])));
  let count = 0;
  function filter(entry: ReadEntry): boolean {
    if (!isRegularFile(entry)) return false;
    entry.path = `${count}`;
    entry.mode = (entry.mode ?? 0) & 0o100 ? 0o755 : 0o644;
    return wanted.has(count++) && !signal.aborted;
  }
  const { extract: unpack } = await import("tar");
  await unpack({
    file,
    cwd: numbered,
    strict: true,
    preserveOwner: false,
    noMtime: true,
    maxReadSize: 1 << 16,
    filter: (_path, entry) => filter(entry as ReadEntry),
  });

  const placed = new Map<number, string>();
  for (const [name, item] of items) {
    signal.throwIfAborted();
    const path = join(tree, name);
    if (item.kind === "directory") await mkdir(path);
    else if (item.kind === "link") await symlink(item.target, path);
    else {
      // A hard link becomes a copy, so that editing one file later leaves the other alone.
      const first = placed.get(item.index);
      await (first ? copyFile(first, path) : rename(join(numbered, `${item.index}`), path));
      placed.set(item.index, path);
    }
  }
  return tree;
}

function noteOn({ leftOut }: Extraction): { message?: string } {
  const names = [...new Set(leftOut)];
  if (names.length === 0) return {};
  const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : "";
  return { message: `left out as unsafe or special: ${names.slice(0, MAX_NAMED).join(", ")}${more}` };
}
