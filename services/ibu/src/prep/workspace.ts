import { existsSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { linesOf, readJson, readText, writeDurably } from "../host/files.ts";
import type { PrepJob } from "../host/host.ts";
import type { Machine } from "../host/machine.ts";
import { bootedVar, WORKSPACE } from "../host/records.ts";

const KUBELET_AUTH_FILE = "/var/lib/kubelet/config.json";

const staterootSpec = z.object({
  version: z.string(),
  image: z.string(),
  autoRollback: z.object({
    initMonitor: z.boolean(),
    initMonitorTimeoutSeconds: z.number(),
    postRebootConfig: z.boolean(),
  }),
});
/** What the stateroot Job is to build. */
export type StaterootSpec = z.infer<typeof staterootSpec>;

const progress = z.object({
  total: z.number(),
  pulled: z.number(),
  failed: z.number(),
  failed_pulls: z.array(z.string()).nullish(),
});
export type Progress = z.infer<typeof progress>;

export async function openWorkspace(machine: Machine): Promise<Workspace> {
  return new Workspace(await bootedVar(machine, WORKSPACE), await bootedVar(machine, KUBELET_AUTH_FILE));
}

/** The files that the service and Prep's Jobs share. */
export class Workspace {
  readonly #dir: string;
  readonly #kubeletAuthFile: string;

  constructor(dir: string, kubeletAuthFile: string) {
    this.#dir = dir;
    this.#kubeletAuthFile = kubeletAuthFile;
  }

  /** For the pulled image. */
  get scratch(): string {
    return join(this.#dir, "seed");
  }

  async create(): Promise<void> {
    await this.remove();
    await mkdir(join(this.#dir, ".."), { recursive: true });
    await mkdir(this.#dir, { mode: 0o700 });
  }

  remove(): Promise<void> {
    return rm(this.#dir, { recursive: true, force: true });
  }

  async spec(): Promise<StaterootSpec> {
    const found = await readJson(join(this.#dir, "order.json"), staterootSpec);
    if (found) return found;
    throw new Error("Prep has not begun on this host");
  }

  writeSpec(value: StaterootSpec): Promise<void> {
    return this.#write("order.json", JSON.stringify(value));
  }

  nodeAuthFile(): string | undefined {
    return existsSync(this.#kubeletAuthFile) ? this.#kubeletAuthFile : undefined;
  }

  seedAuthFile(): string | undefined {
    const own = join(this.#dir, "pull-secret.json");
    return existsSync(own) ? own : this.nodeAuthFile();
  }

  writePullSecret(text: string): Promise<void> {
    return this.#write("pull-secret.json", text);
  }

  async removeSeedAndSecret(): Promise<void> {
    for (const path of [join(this.#dir, "pull-secret.json"), this.scratch])
      await rm(path, { recursive: true, force: true });
  }

  /** The list of images is the last thing that the stateroot Job writes. */
  hasStateroot(): boolean {
    return existsSync(join(this.#dir, "containers.list"));
  }

  async images(): Promise<string[]> {
    return [...new Set(linesOf(await readText(join(this.#dir, "containers.list"))))];
  }

  writeImages(text: string): Promise<void> {
    return this.#write("containers.list", text);
  }

  progress(): Promise<Progress | undefined> {
    return readJson(join(this.#dir, "precache_status.json"), progress);
  }

  writeProgress(value: Progress): Promise<void> {
    return this.#write("precache_status.json", JSON.stringify(value));
  }

  failure(job: PrepJob): Promise<string | undefined> {
    return readText(join(this.#dir, `${job}.failure`));
  }

  /** Undefined clears it. A workspace that has been removed is not created again. */
  async writeFailure(job: PrepJob, cause: string | undefined): Promise<void> {
    if (cause === undefined) await rm(join(this.#dir, `${job}.failure`), { force: true });
    else if (existsSync(this.#dir)) await this.#write(`${job}.failure`, cause);
  }

  #write(name: string, content: string): Promise<void> {
    return writeDurably(join(this.#dir, name), content);
  }
}
