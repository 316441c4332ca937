import { readdir, readFile, readlink } from "node:fs/promises";
import { basename, join } from "node:path";
import { linkTarget, unlessAbsent } from "./files.ts";
import { type Boot, type Deployment, TerminalError } from "./host.ts";
import type { Machine } from "./machine.ts";

/** `ostree=/ostree/boot.<n>/<stateroot>/<kernel checksum>/<i>` */
const BOOT_LINK = /^ostree=(\/ostree\/boot\.[01]\/([^/]+)\/([^/]+)\/\d+)$/;

interface BootLink {
  readonly path: string;
  readonly stateroot: string;
  readonly kernel: string;
}

/** Splits as the kernel does: a space inside double quotes is part of the argument. */
function splitKernelArguments(line: string): string[] {
  return line.match(/(?:"[^"]*"|\S)+/g) ?? [];
}

function bootLinkIn(args: readonly string[]): BootLink | undefined {
  const [, path, stateroot, kernel] = args.map((arg) => BOOT_LINK.exec(arg)).findLast(Boolean) ?? [];
  return path && stateroot && kernel ? { path, stateroot, kernel } : undefined;
}

export async function bootedArguments({ config }: Machine): Promise<string[]> {
  return splitKernelArguments(await readFile(config.cmdlineFile, "utf8"));
}

async function bootedLink(machine: Machine): Promise<BootLink> {
  const link = bootLinkIn(await bootedArguments(machine));
  if (link) return link;
  throw new TerminalError(
    `the host was not booted by ostree: ${machine.config.cmdlineFile} names no deployment`,
  );
}

/** Takes the stateroot from the link's name, because the link dangles once the default has changed. */
export async function readBoot(machine: Machine): Promise<Boot> {
  const { stateroot } = await bootedLink(machine);
  return { stateroot, id: (await readFile(machine.config.bootIdFile, "utf8")).trim() };
}

/** Reads the boot entries, so the order is the one that the bootloader uses. */
export async function listDeployments(machine: Machine): Promise<Deployment[]> {
  const dir = join(machine.config.sysroot, "boot/loader/entries");
  const entries = [];
  for (const name of (await unlessAbsent(readdir(dir))) ?? []) {
    if (!/^ostree-.*\.conf$/.test(name)) continue;
    const text = await readFile(join(dir, name), "utf8");
    const kernelArguments = splitKernelArguments(/^options (.*)$/m.exec(text)?.[1] ?? "");
    const link = bootLinkIn(kernelArguments);
    if (link === undefined) continue;

    const id = basename(await readlink(join(machine.config.sysroot, link.path)));
    const [commit = "", serial] = id.split(".");
    const { stateroot } = link;
    const path = join(machine.staterootPath(stateroot), "deploy", id);
    entries.push({
      rank: Number(/^version (\d+)/m.exec(text)?.[1]),
      deployment: { stateroot, commit, serial: Number(serial), path, kernelArguments },
    });
  }
  return entries.sort((a, b) => b.rank - a.rank).map(({ deployment }) => deployment);
}

export async function firstDeployment(machine: Machine, stateroot: string): Promise<Deployment> {
  const found = (await listDeployments(machine)).find((each) => each.stateroot === stateroot);
  if (found) return found;
  throw new TerminalError(`stateroot ${stateroot} has no deployment`);
}

export async function bootedDeployment(machine: Machine): Promise<Deployment> {
  const { path, stateroot, kernel } = await bootedLink(machine);
  const linked = basename((await linkTarget(join(machine.config.sysroot, path))) ?? "");
  const candidates = (await listDeployments(machine)).filter(
    (each) => each.stateroot === stateroot && bootLinkIn(each.kernelArguments)?.kernel === kernel,
  );
  const found =
    (await mountedAmong(machine, candidates)) ??
    candidates.find((each) => basename(each.path) === linked) ??
    candidates[0];
  if (found) return found;
  throw new TerminalError(
    `the booted deployment of stateroot ${stateroot} is not in ${machine.config.sysroot}`,
  );
}

/** Every new deployment moves the boot links, so only the mounted /etc tells two of one kernel apart. */
async function mountedAmong(machine: Machine, candidates: Deployment[]): Promise<Deployment | undefined> {
  if (!machine.isRunningSystem || candidates.length < 2) return undefined;
  const folders = candidates.map(({ path }) => join(path, "etc"));
  const [mounted, ...others] = (await machine.run(["stat", "--format=%d:%i", "/etc", ...folders])).split(
    "\n",
  );
  return candidates[others.indexOf(mounted ?? "")];
}
