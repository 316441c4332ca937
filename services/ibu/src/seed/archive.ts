import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { linkTarget } from "../host/files.ts";
import type { Machine } from "../host/machine.ts";
import { requireSpace } from "../host/mounts.ts";

/** Without SELinux labels, which only the policy of the machine that made the archive knows. */
export const KEEP_ATTRIBUTES = [
  "--numeric-owner",
  "--xattrs",
  "--xattrs-include=*",
  "--xattrs-exclude=security.selinux",
  "--acls",
];

const BLOCK_BYTES = 4096;
const QUOTED = String.raw`"((?:[^"\\]|\\.)*)"`;
const LISTED = new RegExp(String.raw`^(.)\S+ +\S+ +([\d,]+) +[^"]+${QUOTED}(?: (?:->|link to) ${QUOTED})?$`);
const ESCAPES: Readonly<Record<string, string>> = {
  a: "\x07",
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
};

export interface Entry {
  /** As `ls -l` shows it, and `h` for a hard link. */
  readonly type: string;
  readonly path: string;
  readonly size: number;
  readonly target: string | undefined;
}

export interface Rules {
  /** The one top folder that entries may be in. */
  readonly within?: string;
  /** A link is only ever stored: `/etc/localtime` may point anywhere, but nothing is written through it. */
  readonly symlinks: boolean;
}

/**
 * Checks every entry, and the free space, before it writes any. GNU tar both lists and unpacks, because only it
 * keeps ACLs, and a second parser might see other entries than it does.
 */
export async function unpack(
  machine: Machine,
  archive: string,
  label: string,
  dir: string,
  rules: Rules,
): Promise<void> {
  const file = ["--force-local", `--file=${archive}`];
  const listing = await machine.run(
    ["tar", "--list", "--verbose", "--absolute-names", "--numeric-owner", "--quoting-style=c", ...file],
    { maxBytes: 256 << 20 },
  );
  const entries = listing.split("\n").filter(Boolean).map(parseEntry);
  await mkdir(dir, { recursive: true });
  const error = await escapeIn(entries, rules, linksIn(dir));
  if (error !== undefined) throw new Error(`${label} is refused: ${error}`);

  const bytes = entries.reduce((sum, { size }) => sum + Math.ceil(size / BLOCK_BYTES) * BLOCK_BYTES, 0);
  await requireSpace(dir, bytes, `unpack ${label}`);
  await machine.run([
    "tar",
    "--extract",
    "--preserve-permissions",
    ...KEEP_ATTRIBUTES,
    ...file,
    `--directory=${dir}`,
  ]);
}

/** `paths` are absolute as seen from the deployment, and must lie below its /etc. */
export async function deleteFromEtc(deployment: string, paths: readonly string[]): Promise<void> {
  const isLink = linksIn(deployment);
  for (const path of paths) {
    const relative = path.replace(/^\//, "");
    const error =
      namesOf(relative).length < 2 ? "leaves its directory" : await escapeOf(relative, "etc", isLink);
    if (error !== undefined) throw new Error(`etc.deletions is refused: ${JSON.stringify(path)} ${error}`);
    await rm(join(deployment, ...namesOf(relative)), { recursive: true, force: true });
  }
}

type IsLink = (path: string) => Promise<boolean>;

export async function escapeIn(
  entries: readonly Entry[],
  rules: Rules,
  isLinkOnDisk: IsLink,
): Promise<string | undefined> {
  const links = new Set<string>();
  const isLink: IsLink = async (path) => links.has(path) || isLinkOnDisk(path);
  for (const { type, path, target = "" } of entries) {
    const name = namesOf(path).join("/");
    const named = `entry ${JSON.stringify(path)}`;
    if (name === "" && type === "d" && !path.startsWith("/")) continue;
    if (!(rules.symlinks ? "-dhlp" : "-dh").includes(type)) return `${named} is not a plain file or folder`;
    if (name === (rules.within ?? "") && type !== "d") return `${named} replaces its directory`;

    const error = await escapeOf(path, rules.within, isLink);
    if (error !== undefined) return `${named} ${error}`;
    if (type === "h") {
      const targetError = await escapeOf(target, rules.within, isLink);
      if (targetError !== undefined)
        return `${named} links to ${JSON.stringify(target)}, which ${targetError}`;
    }
    if (type === "l" || (type === "h" && (await isLink(namesOf(target).join("/"))))) links.add(name);
  }
  return undefined;
}

async function escapeOf(
  path: string,
  within: string | undefined,
  isLink: IsLink,
): Promise<string | undefined> {
  const names = namesOf(path);
  if (path.startsWith("/") || names.includes("..") || (within !== undefined && names[0] !== within))
    return "leaves its directory";
  for (let depth = 1; depth < names.length; depth++) {
    const parent = names.slice(0, depth).join("/");
    if (await isLink(parent)) return `goes through the link ${JSON.stringify(parent)}`;
  }
  return undefined;
}

function namesOf(path: string): string[] {
  return path.split("/").filter((name) => name !== "" && name !== ".");
}

function linksIn(dir: string): IsLink {
  const known = new Map<string, boolean>();
  return async (path) => {
    const isLink = known.get(path) ?? (await linkTarget(join(dir, path))) !== undefined;
    known.set(path, isLink);
    return isLink;
  };
}

export function parseEntry(line: string): Entry {
  const [, type, size, path, target] = LISTED.exec(line) ?? [];
  if (type === undefined || path === undefined) throw new Error(`cannot read the archive entry ${line}`);
  return { type, path: unquote(path), size: Number(size) || 0, target: target && unquote(target) };
}

function unquote(text: string): string {
  const bytes = text.replace(/\\([0-7]{3}|.)/g, (_all, code: string) =>
    code.length === 3 ? String.fromCharCode(parseInt(code, 8)) : (ESCAPES[code] ?? code),
  );
  return Buffer.from(bytes, "latin1").toString();
}
