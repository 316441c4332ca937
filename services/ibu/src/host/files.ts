import { mkdir, open, readFile, readlink, rename, rm } from "node:fs/promises";
import { dirname, isAbsolute, join } from "node:path";
import { z } from "zod";

const MAX_LINKS = 40;

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

export function messageOf(error: unknown): string {
  return (error as Error).message;
}

/** Undefined when the file is not there. */
export async function unlessAbsent<T>(work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

export async function readText(file: string): Promise<string | undefined> {
  return (await unlessAbsent(readFile(file, "utf8")))?.replace(/^\uFEFF/, "");
}

/** Drops blank lines and comments. */
export function linesOf(text = ""): string[] {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => line !== "" && !line.startsWith("#"));
}

export function parseJson<T>(text: string, schema: z.ZodType<T>, what: string): T {
  try {
    return schema.parse(JSON.parse(text));
  } catch (cause) {
    const why = cause instanceof z.ZodError ? z.prettifyError(cause).replace(/\s+/g, " ") : messageOf(cause);
    throw new Error(`cannot read ${what}: ${why}`, { cause });
  }
}

export async function readJson<T>(file: string, schema: z.ZodType<T>): Promise<T | undefined> {
  const text = await readText(file);
  return text === undefined ? undefined : parseJson(text, schema, file);
}

/** Writes atomically and syncs, so a power cut leaves the old content or the new. By default only the owner can read it. */
export async function writeDurably(file: string, content: string, mode = 0o600): Promise<void> {
  const created = await mkdir(dirname(file), { recursive: true });
  const temporary = `${file}.${process.pid}.tmp`;
  await rm(temporary, { force: true });
  const handle = await open(temporary, "wx", mode);
  try {
    await handle.writeFile(content);
    await handle.sync();
    await rename(temporary, file);
  } finally {
    await handle.close();
    await rm(temporary, { force: true });
  }
  const outermost = dirname(created ?? file);
  for (let dir = dirname(file); dir !== outermost; dir = dirname(dir)) await syncDirectory(dir);
  await syncDirectory(outermost);
}

export async function removeDurably(path: string): Promise<void> {
  await rm(path, { force: true, recursive: true });
  await unlessAbsent(syncDirectory(dirname(path)));
}

async function syncDirectory(dir: string): Promise<void> {
  const handle = await open(dir, "r");
  await handle.sync().finally(() => handle.close());
}

/** Follows links as if `root` were `/`, so that the result never lies outside it. The file need not exist. */
export async function resolveInside(root: string, path: string): Promise<string> {
  const pending = path.split("/");
  let resolved = "/";
  for (let links = 0, name = pending.shift(); name !== undefined; name = pending.shift()) {
    const next = join(resolved, name);
    const target = next === "/" ? undefined : await linkTarget(join(root, next));
    if (target === undefined) {
      resolved = next;
      continue;
    }
    if (++links > MAX_LINKS) throw new Error(`${path} goes through too many links`);
    if (isAbsolute(target)) resolved = "/";
    pending.unshift(...target.split("/"));
  }
  return join(root, resolved);
}

/** Undefined for anything but a symbolic link. */
export function linkTarget(path: string): Promise<string | undefined> {
  return unlessAbsent(readlink(path)).catch((error: unknown) => {
    if (codeOf(error) === "EINVAL") return undefined;
    throw error;
  });
}
