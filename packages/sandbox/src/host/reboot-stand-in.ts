import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import {
  closeSync,
  existsSync,
  openSync,
  readdirSync,
  readFileSync,
  realpathSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { onExit } from "../on-exit.ts";
import { killGroup } from "../pids.ts";

export interface BootEntry {
  /** Below `boot/`. */
  readonly kernel: string;
  readonly initrd: string;
  readonly options: string;
}

export interface Booted {
  readonly stateroot: string;
  /** Where the booted `/etc` and `/var` are. */
  readonly etc: string;
  readonly var: string;
  /** One-shot units that failed. Kubernetes would not have started. */
  readonly failedUnits: readonly string[];
}

export interface BootConfig {
  readonly sysroot: string;
  readonly cmdlineFile: string;
  readonly bootIdFile: string;
  /** The units' PATH, and the file that gets their output. */
  readonly path: string;
  readonly journal: string;
}

function entriesOf(sysroot: string): string[] {
  const dir = join(sysroot, "boot/loader/entries");
  return readdirSync(dir).map((name) => readFileSync(join(dir, name), "utf8"));
}

/** What a bootloader would choose from the entries' texts: the highest version. */
export function chooseBootEntry(entries: readonly string[]): BootEntry {
  const field = (text: string, name: string): string =>
    new RegExp(`^${name} (.*)$`, "m").exec(text)?.[1] ?? "";
  const [entry] = entries.toSorted((a, b) => Number(field(b, "version")) - Number(field(a, "version")));
  if (entry === undefined) throw new Error("the host cannot boot: it has no boot entry");
  return { kernel: field(entry, "linux"), initrd: field(entry, "initrd"), options: field(entry, "options") };
}

export function defaultBootEntry(sysroot: string): BootEntry {
  return chooseBootEntry(entriesOf(sysroot));
}

/**
 * Stands in for a reboot. It is never told what to boot: it reads the default boot entry, and starts the units that
 * this deployment's own /etc enables. It proves nothing about a kernel, a bootloader or systemd.
 */
export class RebootStandIn {
  readonly #config: BootConfig;
  readonly #running = new Map<ChildProcess, Promise<unknown>>();

  constructor(config: BootConfig) {
    this.#config = config;
  }

  get runningUnits(): number {
    return this.#running.size;
  }

  async powerOff(): Promise<void> {
    for (const { pid } of this.#running.keys()) if (pid !== undefined) killGroup(pid);
    await Promise.all(this.#running.values());
  }

  /** Resolves once the one-shot units have ended. The others go on running. */
  async powerOn(): Promise<Booted> {
    const { sysroot, cmdlineFile, bootIdFile } = this.#config;
    const { kernel, initrd, options } = defaultBootEntry(sysroot);
    for (const file of [kernel, initrd])
      if (!existsSync(join(sysroot, "boot", file)))
        throw new Error(`the host cannot boot: ${file} is missing`);
    const [, link = "", stateroot = ""] =
      /(?:^| )ostree=(\/ostree\/boot\.\d\/([^/]+)\/\S+)/.exec(options) ?? [];
    const deployment = realpathSync(join(sysroot, link));
    const mounts = { etc: join(deployment, "etc"), var: join(dirname(dirname(deployment)), "var") };
    writeFileSync(cmdlineFile, `${options}\n`);
    writeFileSync(bootIdFile, `${randomUUID()}\n`);

    const seenAs = { "/var/lib/": join(mounts.var, "lib/"), "/ostree/": join(sysroot, "ostree/") };
    const failedUnits = [];
    for (const target of ["sysinit.target", "multi-user.target"])
      failedUnits.push(...(await this.#reach(join(mounts.etc, "systemd/system"), target, seenAs)));
    return { stateroot, ...mounts, failedUnits };
  }

  /** Starts the units that a target wants, and returns the one-shot units that failed. */
  async #reach(units: string, target: string, seenAs: Record<string, string>): Promise<string[]> {
    const wanted = join(units, `${target}.wants`);
    const failures = (existsSync(wanted) ? readdirSync(wanted) : []).map(async (name) => {
      const unit = readFileSync(join(units, name), "utf8");
      const command = (/^ExecStart=(.*)$/m.exec(unit)?.[1] ?? "")
        .split(" ")
        .map((word) => word.replace(/^\/(var\/lib|ostree)\//, (top) => seenAs[top] ?? top));
      const succeeded = this.#start(command);
      return /^Type=oneshot$/m.test(unit) && !(await succeeded) ? [name] : [];
    });
    return (await Promise.all(failures)).flat();
  }

  #start([program = "", ...args]: readonly string[]): Promise<boolean> {
    const journal = openSync(this.#config.journal, "a");
    const child = spawn(program, args, {
      env: { PATH: this.#config.path },
      stdio: ["ignore", journal, journal],
      detached: true,
    });
    closeSync(journal);
    const release = onExit(() => (child.pid === undefined ? undefined : killGroup(child.pid)));
    const succeeded = once(child, "exit")
      .then(
        ([code]) => code === 0,
        () => false,
      )
      .finally(() => {
        release();
        this.#running.delete(child);
      });
    this.#running.set(child, succeeded);
    return succeeded;
  }
}
