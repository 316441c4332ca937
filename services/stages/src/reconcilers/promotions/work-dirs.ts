import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, readFile, realpath, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { messageOf } from "@slipway/async";
import { z } from "zod";
import { retype } from "../../expressions/retype.ts";
import { removeTree } from "../../model/remove-tree.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import { Workspace } from "../../steps/workspace/workspace.ts";
import { explained } from "./results.ts";

/** Exists only while no step runs, so files without one may be half written. */
const SEAL = "seal.json";
const seal = z.object({ run: z.string(), step: z.int() });

/** A directory for each Promotion, by its UID. */
export class WorkDirs {
  readonly #root: string;

  constructor(workDir: string) {
    this.#root = join(workDir, "promotions");
  }

  /** The workspace that this process left at rest, or else one sealed at this step, if its files are still there. */
  async reopen(uid: string, step: number, known: Workspace | undefined): Promise<Workspace | undefined> {
    const dir = join(this.#root, uid);
    if (!existsSync(dir)) return undefined;
    const found = seal.safeParse(retype(await readFile(join(dir, SEAL), "utf8").catch(() => ""))).data;
    // A seal that cannot be removed would go on vouching for files that change.
    const isUnsealed =
      found &&
      (await rm(join(dir, SEAL)).then(
        () => true,
        () => false,
      ));
    const workspace =
      known ??
      (isUnsealed && found.step === step ? new Workspace(join(await realpath(dir), found.run)) : undefined);
    return workspace && existsSync(workspace.root) && existsSync(workspace.privateDir)
      ? workspace
      : undefined;
  }

  /** Throws a `TerminalError` if it cannot. */
  async create(uid: string): Promise<Workspace> {
    try {
      await this.remove(uid);
      const dir = join(this.#root, uid);
      await mkdir(dir, { recursive: true, mode: 0o700 });
      // Under a new name, since a program that outlived a killed service may still be writing to the old one.
      const workspace = new Workspace(await mkdtemp(join(await realpath(dir), "run-")));
      await workspace.create();
      return workspace;
    } catch (cause) {
      throw new TerminalError(explained(`cannot create a working directory: ${messageOf(cause)}`), { cause });
    }
  }

  async seal(uid: string, workspace: Workspace, step: number): Promise<void> {
    await writeFile(join(this.#root, uid, SEAL), JSON.stringify({ run: basename(workspace.dir), step }));
  }

  remove(uid: string): Promise<void> {
    return removeTree(join(this.#root, uid));
  }

  /** The UIDs that have a directory. */
  list(): Promise<string[]> {
    return readdir(this.#root).catch(() => []);
  }
}
