import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { shellWord } from "../shell-word.ts";
import { onPath, programIn, run } from "./programs.ts";
import type { Source, InstallContext } from "./source.ts";

/** The distribution's package, unpacked and never installed: that needs no root and starts no service. */
export const debian: Source = {
  name: "Debian's package",
  offer({ name, debian: packageName, debianCompanions: companions }) {
    if (packageName === undefined || !hasApt()) return undefined;

    return async (context) => {
      if (companions === undefined) return programIn(await unpackPackages([packageName], context), name);

      const libraries = await missingLibraries([packageName], context);
      const unpacked = await unpackPackages([packageName, ...companions, ...libraries], context);
      const program = relative(unpacked, programIn(unpacked, name));
      const launcher = join(context.dir, `${name}.sh`);
      writeFileSync(launcher, launcherScript(keep(unpacked, packageName, context), program));
      return launcher;
    };
  },
};

export function hasApt(): boolean {
  return ["apt-get", "dpkg-deb"].every((program) => onPath(program).length > 0);
}

/** Unpacks the packages into one new tree in the work directory. */
export async function unpackPackages(names: readonly string[], context: InstallContext): Promise<string> {
  const cwd = mkdtempSync(join(context.dir, "debs-"));
  await apt(["download", ...names], context, cwd);
  for (const archive of readdirSync(cwd).filter((file) => file.endsWith(".deb")))
    await run("dpkg-deb", ["--extract", archive, "unpacked"], { cwd });
  return join(cwd, "unpacked");
}

/** What installing the packages would add to this machine. */
export async function missingPackages(names: readonly string[], context: InstallContext): Promise<string[]> {
  const plan = await apt(
    ["--simulate", "--no-install-recommends", "install", ...names],
    context,
    context.dir,
  );
  return [...plan.matchAll(/^Inst (\S+)/gm)].flatMap(([, each]) => each ?? []);
}

export async function missingLibraries(names: readonly string[], context: InstallContext): Promise<string[]> {
  // The C library must match the machine's own loader.
  return (await missingPackages(names, context)).filter((each) => /^lib(?!c6|c-)/.test(each));
}

/** Moves a tree into the cache, named for its packages' versions so that concurrent installations choose the same name. */
function keep(unpacked: string, name: string, { cacheDir }: InstallContext): string {
  const archives = readdirSync(join(unpacked, "..")).sort().join();
  const tree = join(
    cacheDir,
    "trees",
    `${name}-${createHash("sha256").update(archives).digest("hex").slice(0, 12)}`,
  );
  mkdirSync(join(tree, ".."), { recursive: true });
  try {
    renameSync(unpacked, tree);
  } catch (error) {
    if (!existsSync(tree)) throw error;
  }
  return tree;
}

function launcherScript(tree: string, program: string): string {
  const libraries = ["usr/lib", "lib"]
    .map((folder) => join(tree, folder))
    .filter((folder) => existsSync(folder))
    .flatMap((folder) => [
      folder,
      ...readdirSync(folder)
        .filter((each) => each.includes("-linux-"))
        .map((each) => join(folder, each)),
    ]);
  const environment = libraries.length > 0 ? `LD_LIBRARY_PATH=${shellWord(libraries.join(":"))} ` : "";
  return `#!/bin/sh\n${environment}exec ${shellWord(join(tree, program))} "$@"\n`;
}

/** The system's package lists may be absent or out of date, and only root can refresh them. */
function apt(args: readonly string[], context: InstallContext, cwd: string): Promise<string> {
  const attempt = (options: readonly string[]): Promise<string> =>
    run("apt-get", [...options, ...args], { cwd, env: { LC_ALL: "C" } });
  return attempt([]).catch(async () => attempt(await privateLists(context)));
}

/** Fetches package lists into the work directory, once, and returns the options that make apt use them. */
async function privateLists({ dir, progress }: InstallContext): Promise<string[]> {
  const [lists, cache] = [join(dir, "lists"), join(dir, "cache")];
  const options = ["-o", `Dir::State::Lists=${lists}`, "-o", `Dir::Cache=${cache}`];
  if (existsSync(lists)) return options;

  progress("  fetching package lists");
  mkdirSync(join(lists, "partial"), { recursive: true });
  mkdirSync(join(cache, "archives/partial"), { recursive: true });
  await run("apt-get", [...options, "update"]);
  return options;
}
