import { join } from "node:path";
import { z } from "zod";
import { parseJson } from "../host/files.ts";
import type { Machine } from "../host/machine.ts";
import { authOptions, registryName } from "../seed/image.ts";

const images = z.array(
  z.object({ id: z.string(), names: z.array(z.string()).default([]), created: z.string().default("") }),
);
const containers = z.array(z.object({ image: z.string().default("") }));

export type StoredImage = z.infer<typeof images>[number];

/** The node's images in containers-storage, which CRI-O and Podman share. */
export class ImageStore {
  readonly #machine: Machine;
  readonly #root: string;
  readonly #driver: string;
  readonly #transport: string;

  constructor(machine: Machine) {
    const { path, driver, runRoot } = machine.config.containerStorage;
    this.#machine = machine;
    this.#root = join(path, "storage");
    this.#driver = driver;
    this.#transport = `containers-storage:[${driver}@${this.#root}+${runRoot}]`;
  }

  /** False on a host that has only containerd. */
  exists(): Promise<boolean> {
    return this.#machine.test("-e", this.#machine.config.containerStorage.path);
  }

  async usedPercent(): Promise<number> {
    const { path } = this.#machine.config.containerStorage;
    const counts = await this.#machine.run(["stat", "--file-system", "--format=%b %f %a", "--", path]);
    const [blocks = 0, free = 0, available = 0] = counts.split(" ").map(Number);
    return (100 * (blocks - free)) / (blocks - free + available);
  }

  async images(): Promise<StoredImage[]> {
    return this.#read("images/images.json", images);
  }

  /** The ids of the images that some container, running or not, was made from. */
  async inUse(): Promise<Set<string>> {
    const used = new Set<string>();
    for (const file of ["containers.json", "volatile-containers.json"])
      for (const { image } of await this.#read(`containers/${file}`, containers)) used.add(image);
    return used;
  }

  async has(image: string): Promise<boolean> {
    try {
      await this.#machine.run(["skopeo", "inspect", "--raw", this.#transport + registryName(image)]);
      return true;
    } catch {
      return false;
    }
  }

  async pull(image: string, authFile: string | undefined): Promise<void> {
    const name = registryName(image);
    await this.#machine.run(
      ["skopeo", "copy", "--quiet", ...authOptions(authFile), `docker://${name}`, this.#transport + name],
      { signal: this.#machine.stopping },
    );
  }

  async remove(id: string): Promise<void> {
    await this.#machine.run(["skopeo", "delete", `${this.#transport}@${id}`]);
  }

  async #read<T>(name: string, schema: z.ZodType<T>): Promise<T> {
    const file = join(this.#root, `${this.#driver}-${name}`);
    return parseJson((await this.#machine.readText(file)) ?? "[]", schema, file);
  }
}
