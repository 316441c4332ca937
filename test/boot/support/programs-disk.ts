import { copyFileSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { run } from "@slipway/programs";
import { pauseImage, slipwayImage } from "../../cluster/node/boot.ts";
import { buildImage } from "../../cluster/node/images.ts";

const RUNTIME = ["containerd", "containerd-shim-runc-v2", "ctr", "runc"].map((name) => `usr/bin/${name}`);
const CNI = ["bridge", "host-local", "loopback"].map((name) => `usr/lib/cni/${name}`);
const IN_IMAGE = ["/usr/bin/nsenter", "/bin/mount"];

/** The guest's second disk, which is its /usr/lib/node: the kubelet, the container runtime, and images to import. */
export async function makeProgramsDisk(dir: string, kubelet: string, parts: string) {
  const [tree, disk] = [join(dir, "programs"), join(dir, "programs.img")];
  for (const folder of ["cni", "images"]) mkdirSync(join(tree, folder), { recursive: true });
  copyFileSync(kubelet, join(tree, "kubelet"));
  for (const file of RUNTIME) copyFileSync(join(parts, file), join(tree, basename(file)));
  for (const file of CNI) copyFileSync(join(parts, file), join(tree, "cni", basename(file)));
  for (const [index, spec] of [pauseImage(parts), slipwayImage(IN_IMAGE)].entries())
    renameSync(buildImage(join(dir, "image"), spec), join(tree, "images", `${index}.tar`));

  await run("mke2fs", ["-q", "-t", "ext4", "-O", "^has_journal", "-L", "node", "-d", tree, disk, "1G"]);
  rmSync(tree, { recursive: true });
  return disk;
}
