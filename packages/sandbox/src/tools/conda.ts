import { existsSync } from "node:fs";
import { join } from "node:path";
import { onPath, run } from "./programs.ts";
import type { Source } from "./source.ts";

const INSTALLERS = ["micromamba", "mamba", "conda"];

/** conda-forge, through whichever installer the user has. */
export const conda: Source = {
  name: "conda-forge",
  offer({ name, conda: wanted }) {
    if (wanted === undefined || INSTALLERS.flatMap(onPath).length === 0) return undefined;

    return async ({ dir }) => {
      const prefix = join(dir, wanted.name);
      const program = join(prefix, "bin", name);
      if (existsSync(program)) return program;

      // These are self-contained Go programs. Their dependencies would bring a kubelet and more.
      await createEnvironment(prefix, ["--no-deps", wanted.name + wanted.version], dir);
      return program;
    };
  },
};

export async function createEnvironment(
  prefix: string,
  args: readonly string[],
  scratch: string,
): Promise<void> {
  const [installer] = INSTALLERS.flatMap(onPath);
  if (installer === undefined)
    throw new Error(`installing from conda-forge needs one of ${INSTALLERS.join(", ")}`);
  const channel = ["--override-channels", "--channel", "conda-forge"];
  // A package cache of our own, so that an interruption cannot damage the user's.
  const env = { CONDA_PKGS_DIRS: join(scratch, "downloads") };
  await run(installer, ["create", "--yes", "--quiet", "--prefix", prefix, ...channel, ...args], { env });
}
