import { constants, existsSync } from "node:fs";
import { appendFile, mkdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { readJson, unlessAbsent, writeDurably } from "../host/files.ts";
import type { Deployment, EtcChange } from "../host/host.ts";
import type { Machine } from "../host/machine.ts";
import { CARRY_ARCHIVE, MERGED_ETC, resolveVar, SHIPPED_ETC } from "../host/records.ts";
import { ACCOUNT_FILES, addedAccounts } from "./accounts.ts";
import { copyEntries, copyTrees, removeAll } from "./copy.ts";
import { localChanges, planEtc } from "./etc-plan.ts";
import { carryRules } from "./rules.ts";
import { digestOf, type Entry, readTree, type Tree } from "./tree.ts";

const NO_LINKS = constants.O_RDONLY | constants.O_NOFOLLOW;

/** Keeps a copy of /etc as the seed left it, so that the seed's files are never taken for the node's changes. */
export async function saveShippedEtc(machine: Machine, deployment: Deployment): Promise<void> {
  const to = await savedRoot(machine, deployment);
  await mkdir(to, { recursive: true, mode: 0o700 });
  await copyTrees(machine, { from: deployment.path, to }, ["/etc"], "--reflink=auto");
}

function savedRoot(machine: Machine, { stateroot, commit }: Deployment): Promise<string> {
  return resolveVar(machine, stateroot, join(SHIPPED_ETC, commit));
}

/** A deployment that no seed made has only its commit's defaults. */
async function shippedRoot(machine: Machine, deployment: Deployment): Promise<string> {
  const saved = await savedRoot(machine, deployment);
  return existsSync(saved) ? saved : join(deployment.path, "usr");
}

function readEtc(machine: Machine, root: string): Promise<Tree> {
  return readTree(root, "/etc", carryRules(machine.config).excluded);
}

async function readLocal(machine: Machine, from: Deployment): Promise<{ local: Tree; changes: EtcChange[] }> {
  const base = await readEtc(machine, await shippedRoot(machine, from));
  const local = await readEtc(machine, from.path);
  return { local, changes: localChanges(base, local, carryRules(machine.config)) };
}

export async function etcChanges(machine: Machine, deployment: Deployment): Promise<EtcChange[]> {
  return (await readLocal(machine, deployment)).changes;
}

/** Lays the node's changes to /etc over the new version's. It can be repeated, and then follows the node. */
export async function mergeEtc(machine: Machine, from: Deployment, to: Deployment): Promise<void> {
  const roots = {
    base: await shippedRoot(machine, from),
    local: from.path,
    shipped: await shippedRoot(machine, to),
  };
  const { local: asFound, changes } = await readLocal(machine, from);
  const [shipped, target] = [await readEtc(machine, roots.shipped), await readEtc(machine, to.path)];
  const accounts = await newAccounts(roots, changes, asFound);
  const local = new Map([...asFound, ...accounts.map(({ file, merged }) => [file, merged] as const)]);

  const record = await resolveVar(machine, to.stateroot, MERGED_ETC);
  const mergedBefore = (await readJson(record, z.array(z.string()))) ?? [];
  const plan = planEtc({ changes, mergedBefore, local, shipped, target });
  await writeDurably(record, JSON.stringify([...new Set([...mergedBefore, ...plan.touched])]));

  await removeAll(machine, to.path, plan.remove);
  const entries = plan.copy.map(({ path, from: source }) => ({ root: roots[source], path }));
  await copyEntries(machine, entries, to.path, await resolveVar(machine, to.stateroot, CARRY_ARCHIVE));
  for (const { file, added } of accounts)
    if (plan.copy.some(({ path }) => path === file)) await appendFile(join(to.path, file), added);
}

/** For each account file that the node has changed, what the new version adds to it, and the entry that results. */
async function newAccounts(
  roots: Record<"base" | "local" | "shipped", string>,
  changes: readonly EtcChange[],
  local: Tree,
): Promise<{ file: string; added: string; merged: Entry }[]> {
  const found = [];
  for (const { path: file } of changes.filter(({ path }) => ACCOUNT_FILES.includes(path))) {
    const entry = local.get(file);
    if (!entry?.isFile) continue;
    const read = async (root: string): Promise<string> =>
      (await unlessAbsent(readFile(join(root, file), { encoding: "utf8", flag: NO_LINKS }))) ?? "";
    const texts = {
      base: await read(roots.base),
      local: await read(roots.local),
      shipped: await read(roots.shipped),
    };
    const added = addedAccounts(file, texts);
    if (added) found.push({ file, added, merged: { ...entry, content: digestOf(texts.local + added) } });
  }
  return found;
}
