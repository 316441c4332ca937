import { existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import { type Progress, toStderr } from "../progress.ts";
import { defaultCacheDir, withScratch } from "./cache.ts";
import { createEnvironment } from "./conda.ts";
import { hasApt, missingLibraries, missingPackages, unpackPackages } from "./debian.ts";
import type { InstallContext } from "./source.ts";

/** With the sandbox's own programs and `nodeParts`, these make a node on which containers really run. */
export const NODE_TOOLS = ["kube-scheduler", "kubelet", "kube-proxy", "coredns"] as const;

const NODE_PACKAGES = [
  "containerd",
  "runc",
  "containernetworking-plugins",
  "nftables",
  "iproute2",
  "busybox-static",
];

export function nodeParts(progress: Progress = toStderr): Promise<string> {
  return unpackedTree("node-parts", progress, async (context) => [
    ...NODE_PACKAGES,
    ...(await missingLibraries(NODE_PACKAGES, context)),
  ]);
}

/** Graphite, with the Python packages that the machine lacks. */
export function graphiteParts(progress: Progress = toStderr): Promise<string> {
  return unpackedTree("graphite", progress, async (context) => [
    "graphite-web",
    ...(await missingPackages(["graphite-web"], context)),
  ]);
}

/** A Python that has moto, which imitates AWS. Python can be moved after it is installed, and its scripts cannot. */
export async function motoPython(progress: Progress = toStderr): Promise<string> {
  const cacheDir = defaultCacheDir();
  const tree = join(cacheDir, "moto");
  if (!existsSync(tree)) {
    progress(`Installing moto in ${cacheDir}`);
    await withScratch(cacheDir, async (scratch) => {
      await createEnvironment(join(scratch, "moto"), ["moto>=5"], scratch);
      renameSync(join(scratch, "moto"), tree);
    });
  }
  return join(tree, "bin", "python");
}

/** The root of a tree in the cache, into which Debian's packages are unpacked. */
async function unpackedTree(
  name: string,
  progress: Progress,
  packages: (context: InstallContext) => Promise<string[]>,
): Promise<string> {
  const cacheDir = defaultCacheDir();
  const tree = join(cacheDir, name);
  if (existsSync(tree)) return tree;
  if (!hasApt()) throw new Error(`installing ${name} needs Debian`);

  progress(`Installing ${name} in ${cacheDir}`);
  await withScratch(cacheDir, async (scratch) => {
    const context = { dir: scratch, cacheDir, progress };
    renameSync(await unpackPackages(await packages(context), context), tree);
  });
  return tree;
}
