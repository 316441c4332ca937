import { access, constants } from "node:fs/promises";
import { dirname, join } from "node:path";
import { ProgramError, run, type RunOptions } from "@slipway/programs";
import { codeOf, messageOf } from "./files.ts";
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

  /** False for a sysroot in a folder, whose systemd, bootloader and policy are not this machine's. */
  get isRunningSystem(): boolean {
    return this.config.sysroot === "/";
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

  /** A file as the host sees it, for paths that a pod does not mount. */
  async readText(file: string): Promise<string | undefined> {
    return (await this.test("-e", file)) ? this.run(["cat", "--", file]) : undefined;
  }

  /** Asks the host's `test`. */
  async test(operator: "-e" | "-w", path: string): Promise<boolean> {
    try {
      await this.run(["test", operator, path]);
      return true;
    } catch (error) {
      // A launcher such as nsenter also fails with code 1, but says why.
      if (error instanceof ProgramError && error.exitCode === 1 && error.stderr === "") return false;
      throw error;
    }
  }

  /** Lets this process write to `path`, which need not exist yet. In a pod, this changes nothing for the host. */
  async makeWritable(path: string): Promise<void> {
    const denied: unknown = await access(path, constants.W_OK).catch((error: unknown) => error);
    if (codeOf(denied) === "ENOENT") return this.makeWritable(dirname(path));
    if (codeOf(denied) !== "EROFS") return;
    // Without `bind` the file system itself is remounted, which fails while ostree has it frozen.
    const { point, isFileSystemReadOnly } = await mountOf(path);
    await run("mount", ["-o", isFileSystemReadOnly ? "remount,rw" : "remount,bind,rw", point]);
  }

  /** Lets the host's programs write to the sysroot too. Either view may be read-only while the other is not. */
  async whileWritable<T>(work: () => Promise<T>): Promise<T> {
    const isOpen = this.config.exec.length === 0 || (await this.test("-w", this.repo));
    const findPoint = [
      "findmnt",
      "--noheadings",
      "--first-only",
      "--options=ro",
      "--output=TARGET",
      "--target",
      this.repo,
    ] as const;
    const point = isOpen ? undefined : (await this.run(findPoint)).trimEnd();
    if (point) await this.run(["mount", "-o", "remount,bind,rw", point]);
    try {
      await this.makeWritable(this.repo);
      return await work();
    } finally {
      // It fails while a file is open for writing, and the next boot then restores it.
      if (point)
        await new Machine(this.config)
          .run(["mount", "-o", "remount,bind,ro", point])
          .catch((error: unknown) => console.error(`${point} stays writable: ${messageOf(error)}`));
    }
  }
}
