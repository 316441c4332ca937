import { existsSync } from "node:fs";
import { constants, copyFile, mkdir, readFile, realpath, stat } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import { removeDurably, writeDurably } from "../host/files.ts";
import type { Machine } from "../host/machine.ts";
import { requireSpace } from "../host/mounts.ts";
import { resolveVar, RUNTIME_DIR } from "../host/records.ts";

export const HOST_CONFIG = "host.json";

export interface BootRuntime {
  readonly dir: string;
  /** `slipway ibu`, for someone who sees the folder at that path. */
  readonly commandIn: (dir: string) => string[];
}

/** Copies the running program into the stateroot, with Node, its libraries and their loader, because the new OS may have none of them. */
export async function installBootRuntime(machine: Machine, stateroot: string): Promise<BootRuntime> {
  const script = await realpath(process.argv[1] ?? "");
  const { sharedObjects } = process.report.getReport() as { sharedObjects: string[] };
  const libraries = sharedObjects.filter((file) => file.startsWith("/"));
  const copies = [
    [process.execPath, "node"],
    ...libraries.map((file) => [file, join("lib", basename(file))] as const),
    ...[...(await modulesOf(script))].map(
      (file) => [file, join("app", relative(dirname(script), file))] as const,
    ),
  ] as const;

  await removeBootRuntime(machine, stateroot);
  const dir = await resolveVar(machine, stateroot, RUNTIME_DIR);
  await writeDurably(join(dir, "app/package.json"), JSON.stringify({ type: "module" }));
  await writeBootConfig(machine, stateroot);
  const sizes = await Promise.all(copies.map(async ([source]) => (await stat(source)).size));
  await requireSpace(
    dir,
    sizes.reduce((sum, size) => sum + size),
    "install the boot units",
  );
  for (const [source, name] of copies) {
    await mkdir(dirname(join(dir, name)), { recursive: true });
    await copyFile(source, join(dir, name), constants.COPYFILE_FICLONE);
  }

  const loader = libraries.map((file) => basename(file)).find((name) => /^ld[-.\d]/.test(name));
  const commandIn = (root: string): string[] => [
    ...(loader ? [join(root, "lib", loader), "--library-path", join(root, "lib")] : []),
    join(root, "node"),
    // SELinux may deny a unit the executable memory that V8 compiles into.
    "--jitless",
    join(root, "app", basename(script)),
    "ibu",
  ];
  return { dir, commandIn };
}

/** The units run on the host itself, so they need no `exec` prefix. */
export async function writeBootConfig(machine: Machine, stateroot: string): Promise<void> {
  const file = await resolveVar(machine, stateroot, join(RUNTIME_DIR, HOST_CONFIG));
  await writeDurably(file, JSON.stringify({ ...machine.config, exec: [] }));
}

export async function removeBootRuntime(machine: Machine, stateroot: string): Promise<void> {
  await removeDurably(await resolveVar(machine, stateroot, RUNTIME_DIR));
}

/** The bundle's entry and every chunk that it can load. */
async function modulesOf(entry: string): Promise<Set<string>> {
  const modules = new Set([entry]);
  for (const file of modules) {
    for (const [, name = ""] of (await readFile(file, "utf8")).matchAll(
      /(?:from|import) ?\(?"(\.\/[^"]+\.js)"/g,
    ))
      if (existsSync(join(dirname(file), name))) modules.add(join(dirname(file), name));
  }
  return modules;
}
