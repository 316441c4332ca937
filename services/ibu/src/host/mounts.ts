import { readFile, realpath, statfs } from "node:fs/promises";
import { join, relative } from "node:path";

export interface Mount {
  readonly point: string;
  /** The path from the root of its file system, which differs from the given path under a bind mount. */
  readonly source: string;
}

export async function mountOf(path: string): Promise<Mount> {
  return findMount(await readFile("/proc/self/mountinfo", "utf8"), await realpath(path));
}

export function findMount(mountInfo: string, path: string): Mount {
  let found: Mount = { point: "/", source: path };
  for (const line of mountInfo.split("\n")) {
    const [, , , root, point] = line.split(" ").map(unescapeOctal);
    if (root === undefined || point === undefined || point.length < found.point.length) continue;
    if (join(path, "/").startsWith(join(point, "/")))
      found = { point, source: join(root, relative(point, path)) };
  }
  return found;
}

function unescapeOctal(field: string): string {
  return field.replace(/\\([0-7]{3})/g, (_all, code: string) => String.fromCharCode(parseInt(code, 8)));
}

export async function usedPercent(path: string): Promise<number> {
  const { blocks, bfree, bavail } = await statfs(path);
  return (100 * (blocks - bfree)) / (blocks - bfree + bavail);
}

export async function requireSpace(path: string, bytes: number, purpose: string): Promise<void> {
  const { bavail, bsize } = await statfs(path);
  const free = bavail * bsize;
  if (free >= bytes) return;
  const [needed, left] = [Math.ceil(bytes / 2 ** 20), Math.floor(free / 2 ** 20)];
  throw new Error(`not enough disk space to ${purpose}: ${needed} MiB needed, ${left} MiB free in ${path}`);
}
