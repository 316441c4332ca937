// Files are owned by ids, so an account whose id differs in the new version would lose its files to another.
import { join } from "node:path";
import { readText, resolveInside } from "../host/files.ts";
import { type Deployment, TerminalError } from "../host/host.ts";
import type { Machine } from "../host/machine.ts";
import { movedIds } from "./accounts.ts";
import { carryRules } from "./rules.ts";
import { walk } from "./tree.ts";

/** rpm-ostree keeps the system's accounts in /usr/lib. */
async function readAccounts({ path }: Deployment, name: string): Promise<string> {
  const read = async (folder: string): Promise<string> =>
    (await readText(await resolveInside(path, join(folder, name)))) ?? "";
  return `${await read("/usr/lib")}\n${await read("/etc")}`;
}

/** Call it once the node's /etc has been merged into `to`. */
export async function requireSameOwners(machine: Machine, from: Deployment, to: Deployment): Promise<void> {
  const moved = async (name: string): Promise<Map<string, string>> =>
    movedIds(await readAccounts(from, name), await readAccounts(to, name));
  const [users, groups] = [await moved("passwd"), await moved("group")];
  if (users.size + groups.size === 0) return;

  const [root, { excluded, linked }] = [machine.staterootPath(from.stateroot), carryRules(machine.config)];
  const skipped = new Set([...excluded, ...linked].map((path) => join(root, path)));
  await walk(join(root, "var"), ({ uid, gid }, file) => {
    if (skipped.has(file.toString())) return false;
    const owner = users.get(String(uid)) ?? groups.get(String(gid));
    if (owner === undefined) return true;
    throw new TerminalError(
      `the new version gives ${owner} another id, so it would lose ${file.toString().slice(root.length)}; build the image with the old id`,
    );
  });
}
