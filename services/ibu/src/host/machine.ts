import { access, constants } from "node:fs/promises";
import { join } from "node:path";
import { run, type RunOptions } from "@slipway/programs";
import { codeOf } from "./files.ts";
import { mountOf } from "./mounts.ts";
import type { HostConfig } from "./settings.ts";

export type Command = readonly [string, ...string[]];

/** Runs programs on a host, and finds its stateroots. */
export class Machine {
  readonly config: HostConfig;
  /** Once it is aborted, no further program starts. */
  readonly stopping: AbortSignal | undefined;

  constructor(config: HostConfig, stopping?: AbortSignal) {
    this.config = config;
    this.stopping = stopping;
  }

  get repo(): string {
    return join(this.config.sysroot, "ostree/repo");
  }

  staterootPath(stateroot: string): string {
    if (!/^\w[\w.+-]*$/.test(stateroot)) throw new Error(`"${stateroot}" cannot be a stateroot's name`);
    return join(this.config.sysroot, "ostree/deploy", stateroot);
  }

  varPath(stateroot: string, path: string): string {
    const normal = join("/", path);
    if (!`${normal}/`.startsWith("/var/")) throw new Error(`${path} is not below /var`);
    return join(this.staterootPath(stateroot), normal);
  }

  async run(command: Command, options?: RunOptions): Promise<string> {
    this.stopping?.throwIfAborted();
    const [program = command[0], ...args] = [...this.config.exec, ...command];
    try {
      return await run(program, args, options);
    } catch (error) {
      // The message should name the program that failed, not what launched it.
      if (error instanceof Error && error.message.startsWith(`${program} failed`))
        error.message = command[0] + error.message.slice(program.length);
      throw error;
    }
  }

  admin(verb: string, ...args: string[]): Promise<string> {
    return this.run(["ostree", "admin", verb, `--sysroot=${this.config.sysroot}`, ...args]);
  }

  /** Many hosts mount their sysroot read-only. */
  async makeWritable(): Promise<void> {
    const denied: unknown = await access(this.repo, constants.W_OK).catch((error: unknown) => error);
    if (codeOf(denied) !== "EROFS") return;
    // A pod has its own mount namespace, so the sysroot is remounted both there and on the host.
    if (this.config.exec.length > 0)
      await this.run(["mount", "-o", "remount,rw", join(this.config.sysroot, "sysroot")]);
    await run("mount", ["-o", "remount,rw", (await mountOf(this.repo)).point]);
  }
}
