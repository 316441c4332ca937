import { copyFileSync, existsSync, mkdirSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { type Progress, toStderr } from "../progress.ts";
import { defaultCacheDir, withScratch } from "./cache.ts";
import { hasApt, missingPackages, unpackPackages } from "./debian.ts";
import { programIn } from "./programs.ts";

/** Files for an OS that QEMU can boot. */
export interface GuestParts {
  /** Debian's cloud kernel, which has NVMe and ext4 built in. */
  readonly kernel: string;
  readonly busybox: string;
  readonly prepareRoot: string;
}

/** From Debian's packages, unpacked into the cache. */
export async function guestParts(progress: Progress = toStderr): Promise<GuestParts> {
  const cacheDir = defaultCacheDir();
  const dir = join(cacheDir, "guest");
  const parts = {
    kernel: join(dir, "vmlinuz"),
    busybox: join(dir, "busybox"),
    prepareRoot: join(dir, "ostree-prepare-root"),
  };
  if (Object.values(parts).every((file) => existsSync(file))) return parts;
  if (!hasApt() || process.arch !== "x64") throw new Error("the guest's parts need Debian on amd64");

  progress(`Installing a kernel and busybox in ${cacheDir}`);
  await withScratch(cacheDir, async (scratch) => {
    const context = { dir: scratch, cacheDir, progress };
    const kernels = (await missingPackages(["linux-image-cloud-amd64"], context)).filter((name) =>
      /^linux-image-\d/.test(name),
    );
    const tree = await unpackPackages([...kernels, "busybox-static", "ostree-boot"], context);
    // Nothing is missing on a machine that has this kernel itself.
    const boot = kernels.length > 0 ? join(tree, "boot") : "/boot";
    const kernel = readdirSync(boot).find((name) => /^vmlinuz-.*-cloud-amd64$/.test(name)) ?? "vmlinuz";

    mkdirSync(dir, { recursive: true });
    copyFileSync(join(boot, kernel), join(scratch, "vmlinuz"));
    renameSync(join(scratch, "vmlinuz"), parts.kernel);
    renameSync(programIn(tree, "busybox"), parts.busybox);
    renameSync(programIn(tree, "ostree-prepare-root"), parts.prepareRoot);
  });
  return parts;
}
