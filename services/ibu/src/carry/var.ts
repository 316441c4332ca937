import { existsSync } from "node:fs";
import { lstat } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { readJson, unlessAbsent, writeDurably } from "../host/files.ts";
import { TerminalError } from "../host/host.ts";
import type { Machine } from "../host/machine.ts";
import { CARRY_ARCHIVE, resolveVar, SHIPPED_VAR } from "../host/records.ts";
import { copyEntries, copyTrees, removeAll } from "./copy.ts";
import { type CarryRules, isWithin, PER_STATEROOT } from "./rules.ts";
import { childrenOf, readEntry, readTree, type Tree } from "./tree.ts";
import { type Treatment, treatmentOf } from "./var-plan.ts";

export interface VarStep extends Treatment {
  readonly path: string;
}

const entry = z.object({
  isFolder: z.boolean(),
  isFile: z.boolean(),
  attributes: z.string(),
  content: z.string(),
});
const containers = z.array(z.object({ layer: z.string() }));
const savedTree = z.array(z.tuple([z.string(), entry]));

async function readShippedVar(machine: Machine, stateroot: string): Promise<Tree | undefined> {
  const saved = await readJson(await resolveVar(machine, stateroot, SHIPPED_VAR), savedTree);
  return saved && new Map(saved);
}

/** What the seed and the hooks put in a stateroot's /var. It is listed once, before anything is carried there. */
export async function recordShippedVar(machine: Machine, stateroot: string): Promise<Tree> {
  const saved = await readShippedVar(machine, stateroot);
  if (saved) return saved;
  const tree = await readTree(machine.staterootPath(stateroot), "/var", PER_STATEROOT);
  await writeDurably(await resolveVar(machine, stateroot, SHIPPED_VAR), JSON.stringify([...tree]));
  return tree;
}

/** Goes only as deep as it must: a folder that nothing special lies in is one step. */
export async function planVar(
  machine: Machine,
  from: string,
  shippedVar: Tree,
  rules: CarryRules,
): Promise<VarStep[]> {
  const [root, baseVar] = [machine.staterootPath(from), await readShippedVar(machine, from)];
  const steps: VarStep[] = [];
  async function enter(folder: string, isCleared: boolean): Promise<void> {
    for (const path of await childrenOf(root, folder)) {
      const stats = await unlessAbsent(lstat(join(root, path)));
      if (stats === undefined) continue;
      const [isFolder, shipped] = [stats.isDirectory(), isCleared ? undefined : shippedVar.get(path)];
      const base = shipped && !isFolder ? baseVar?.get(path) : undefined;
      const local = base && (await readEntry(join(root, path)));
      const treatment = treatmentOf({ path, isFolder, shipped, base, local }, rules);
      steps.push({ path, ...treatment });
      if (treatment.action === "enter") await enter(path, isCleared || treatment.clear);
    }
  }
  await enter("/var", false);

  // Podman does restart its containers, so their layers are copied over the links.
  const linked = steps.filter(({ action }) => action === "link").map(({ path }) => path);
  for (const path of await writableLayers(machine, root))
    if (isWithin(path, linked) && existsSync(join(root, path)))
      steps.push({ path, action: "copy", clear: false });
  return steps;
}

async function writableLayers({ config }: Machine, root: string): Promise<string[]> {
  const storage = join(config.containerStorage.path, "storage");
  const found = await readJson(join(root, storage, "overlay-containers/containers.json"), containers);
  return (found ?? []).map(({ layer }) => join(storage, "overlay", layer));
}

/** It can be repeated for as long as nothing else has written to either /var. */
export async function copyVar(
  machine: Machine,
  from: string,
  to: string,
  steps: readonly VarStep[],
): Promise<void> {
  const roots = { from: machine.staterootPath(from), to: machine.staterootPath(to) };
  const paths = (action: VarStep["action"]): string[] =>
    steps.filter((step) => step.action === action).map(({ path }) => path);
  const cleared = steps.filter(({ clear }) => clear).map(({ path }) => path);
  for (const path of cleared) {
    const own = PER_STATEROOT.find((each) => each.startsWith(`${path}/`) && existsSync(join(roots.to, each)));
    if (own) throw new TerminalError(`this node's ${path} would replace ${own}, which the upgrade needs`);
  }

  await removeAll(machine, roots.to, cleared);
  const folders = paths("enter").map((path) => ({ root: roots.from, path }));
  await copyEntries(machine, folders, roots.to, await resolveVar(machine, to, CARRY_ARCHIVE));
  await copyTrees(machine, roots, paths("link"), "--link");
  await copyTrees(machine, roots, paths("copy"), "--reflink=auto");
}
