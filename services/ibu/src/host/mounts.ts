import { readFile, realpath, statfs } from "node:fs/promises";
import { join } from "node:path";

export interface Mount {
  readonly point: string;
  readonly type: string;
  readonly device: string;
  /** Not only this mount of it. */
  readonly isFileSystemReadOnly: boolean;
}

export async function mountOf(path: string): Promise<Mount> {
  return findMount(await readFile("/proc/self/mountinfo", "utf8"), await realpath(path));
}

export function findMount(mountInfo: string, path: string): Mount {
  let found: Mount = { point: "/", type: "", device: "", isFileSystemReadOnly: false };
  for (const line of mountInfo.split("\n")) {
    const fields = line.split(" ").map(unescapeOctal);
    const [point, [type = "", device = "", options = ""]] = [
      fields[4],
      fields.slice(fields.indexOf("-") + 1),
    ];
    if (point === undefined || point.length < found.point.length) continue;
    if (join(path, "/").startsWith(join(point, "/")))
      found = { point, type, device, isFileSystemReadOnly: options.split(",").includes("ro") };
  }
  return found;
}

function unescapeOctal(field: string): string {
  return field.replace(/\\([0-7]{3})/g, (_all, code: string) => String.fromCharCode(parseInt(code, 8)));
}

export async function freeBytes(path: string): Promise<number> {
  const { bavail, bsize } = await statfs(path);
  return bavail * bsize;
}

export function spaceError(bytes: number, free: number, path: string, purpose: string): string | undefined {
  if (free >= bytes) return undefined;
  const [needed, left] = [Math.ceil(bytes / 2 ** 20), Math.floor(free / 2 ** 20)];
  return `not enough disk space to ${purpose}: ${needed} MiB needed, ${left} MiB free in ${path}`;
}

export async function requireSpace(path: string, bytes: number, purpose: string): Promise<void> {
  const error = spaceError(bytes, await freeBytes(path), path, purpose);
  if (error !== undefined) throw new Error(error);
}
