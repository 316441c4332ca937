import { existsSync } from "node:fs";
import { mkdir, readdir, rm } from "node:fs/promises";
import { delimiter, join, resolve } from "node:path";
import { run } from "@slipway/programs";
import type { Progress } from "../progress.ts";
import { shellWord } from "../shell-word.ts";
import { ensureTools } from "../tools/ensure.ts";
import { commitOs, type Files, type OsCommit, type OsOptions, writeFiles } from "./os.ts";
import { type Booted, RebootStandIn } from "./reboot-stand-in.ts";

export const HOST_TOOLS = ["ostree", "skopeo"] as const;

export interface ScratchHostOptions {
  /** Added to the first OS tree. */
  readonly files?: Files;
  readonly kernelArguments?: readonly string[];
  readonly progress?: Progress;
}

/** A real ostree sysroot in the new folder `dir`, booted into version 1.0.0 in stateroot `demo`. It needs no root. */
export async function createScratchHost(dir: string, options: ScratchHostOptions = {}): Promise<ScratchHost> {
  const { files = {}, kernelArguments = ["rw"], progress } = options;
  const tools = await ensureTools(HOST_TOOLS, progress);
  const host = new ScratchHost(resolve(dir));
  await mkdir(host.sysroot, { recursive: true });
  await mkdir(host.config.containerStorage.path);
  await writeFiles(host.dir, {
    "bin/ostree": confinedOstree(tools.ostree),
    "bin/skopeo": confinedSkopeo(tools.skopeo, join(host.dir, "home")),
    "home/.config/containers/policy.json": JSON.stringify({ default: [{ type: "insecureAcceptAnything" }] }),
    "home/.config/containers/registries.conf": '[[registry]]\nlocation = "127.0.0.1"\ninsecure = true\n',
  });

  const sysroot = `--sysroot=${host.sysroot}`;
  await host.ostree("admin", "init-fs", sysroot, host.sysroot);
  await host.ostree("admin", "os-init", sysroot, "demo");
  await host.ostree("config", `--repo=${host.repo}`, "set", "sysroot.bootloader", "none");
  // The default reserve is a share of the whole disk, which a developer's machine may not have free.
  await host.ostree("config", `--repo=${host.repo}`, "set", "core.min-free-space-percent", "0");
  const { commit } = await commitOs(tools.ostree, host.repo, { version: "1.0.0", files });
  await host.ostree(
    "admin",
    "deploy",
    sysroot,
    "--os=demo",
    ...kernelArguments.map((arg) => `--karg-append=${arg}`),
    commit,
  );
  await host.standInForReboot();
  return host;
}

/** As root, ostree freezes the file system of its /boot, which is this machine's own. Killed then, it would leave it frozen. */
function confinedOstree(ostree: string): string {
  return `#!/bin/sh
set -- ${shellWord(ostree)} "$@"
[ "$(id -u)" != 0 ] || set -- setpriv --bounding-set=-sys_admin --inh-caps=-sys_admin "$@"
exec "$@"
`;
}

/** Keeps skopeo's caches out of the machine's /var. Unpacking into container storage needs root, if only in a user namespace. */
function confinedSkopeo(skopeo: string, home: string): string {
  return `#!/bin/sh
export HOME=${shellWord(home)}
export XDG_DATA_HOME="$HOME/data" XDG_RUNTIME_DIR="$HOME" _CONTAINERS_ROOTLESS_UID=65534
set -- ${shellWord(skopeo)} --tmpdir "$HOME" "$@"
case "$(id -u) $*" in
  "0 "*) ;;
  *containers-storage:*) set -- unshare --map-root-user --mount "$@" ;;
esac
exec "$@"
`;
}

export class ScratchHost {
  readonly dir: string;
  readonly sysroot: string;
  readonly repo: string;
  /** A PATH with this host's `ostree` and `skopeo` first. */
  readonly path: string;
  /** What the units have printed. */
  readonly journal: string;
  /** The `ibu` service's host settings. To watch or hold its commands, put a program in front of `exec`. */
  readonly config;
  readonly #rebootRequest: string;
  readonly #standIn: RebootStandIn;

  constructor(dir: string) {
    this.dir = dir;
    this.sysroot = join(dir, "sysroot");
    this.repo = join(this.sysroot, "ostree/repo");
    this.path = [join(dir, "bin"), process.env["PATH"]].join(delimiter);
    this.journal = join(dir, "journal");
    this.#rebootRequest = join(dir, "reboot-requested");
    this.config = {
      sysroot: this.sysroot,
      cmdlineFile: join(dir, "cmdline"),
      bootIdFile: join(dir, "boot_id"),
      exec: ["env", `PATH=${this.path}`],
      rebootCommand: ["touch", this.#rebootRequest],
      containerStorage: { path: join(dir, "containers"), driver: "vfs", runRoot: join(dir, "run") },
    };
    this.#standIn = new RebootStandIn({ ...this.config, path: this.path, journal: this.journal });
  }

  /** How many of the booted deployment's units have not ended. */
  get runningUnits(): number {
    return this.#standIn.runningUnits;
  }

  ostree(...args: string[]): Promise<string> {
    return run(join(this.dir, "bin/ostree"), args);
  }

  /** Commits an OS to a repository outside the sysroot, ready for `slipway ibu seed build`. */
  async commitOs(options: OsOptions): Promise<OsCommit> {
    const repo = join(this.dir, "builds");
    if (!existsSync(repo)) {
      await this.ostree("init", `--repo=${repo}`, "--mode=archive");
      await this.ostree("config", `--repo=${repo}`, "set", "core.min-free-space-percent", "0");
    }
    return commitOs(join(this.dir, "bin/ostree"), repo, options);
  }

  /** Whether the reboot command has run since the last boot. */
  rebootRequested(): boolean {
    return existsSync(this.#rebootRequest);
  }

  /** See {@link RebootStandIn}. Stop whatever else runs "on" the host first, and start it again afterwards. */
  async standInForReboot(): Promise<Booted> {
    await this.#standIn.powerOff();
    await rm(this.#rebootRequest, { force: true });
    return this.#standIn.powerOn();
  }

  /** Stops the units and deletes the host. */
  async close(): Promise<void> {
    await this.#standIn.powerOff();
    // For root, ostree makes each deployment immutable.
    const stateroots = join(this.sysroot, "ostree/deploy");
    for (const stateroot of process.getuid?.() === 0 ? await readdir(stateroots).catch(() => []) : []) {
      const deployments = join(stateroots, stateroot, "deploy");
      const names = await readdir(deployments).catch(() => []);
      await run("chattr", ["-i", ...names.map((name) => join(deployments, name))]).catch(() => {});
    }
    await rm(this.dir, { recursive: true, force: true, maxRetries: 3 });
  }
}
