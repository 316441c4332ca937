import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { run } from "@slipway/programs";
import { chooseBootEntry, type Files, type GuestParts, writeFiles } from "@slipway/sandbox/host";

/** An ordinary user's PATH may lack e2fsprogs. */
const env = { PATH: `${process.env.PATH}:/usr/sbin:/sbin` };

const INITRAMFS_INIT = `#!/bin/busybox sh
/bin/busybox --install -s /bin
mkdir -p /proc /dev /run /sysroot
mount -t proc proc /proc; mount -t devtmpfs dev /dev; mount -t tmpfs run /run
until [ -b /dev/nvme0n1 ]; do sleep 0.1; done
mount -t ext4 /dev/nvme0n1 /sysroot
ostree-prepare-root /sysroot
for each in proc dev run; do mount -o move /$each /sysroot/$each; done
exec switch_root /sysroot /usr/bin/init
`;

/**
 * In systemd's place: it runs the enabled units one after the other. It reports to a file on the disk, because the serial
 * console loses text when the host is busy.
 */
const OS_INIT = `#!/usr/bin/busybox sh
export PATH=/usr/bin
exec >/sysroot/report.txt 2>&1
. /usr/lib/os-release
stateroot=$(busybox sed 's,.*ostree=/ostree/boot../\\([^/]*\\).*,\\1,' /proc/cmdline)
busybox mount -o bind /sysroot/ostree/deploy/$stateroot/var /var
echo "guest: version $VERSION_ID"
for link in /etc/systemd/system/sysinit.target.wants/* /etc/systemd/system/multi-user.target.wants/*; do
  [ -e $link ] && $(busybox sed -n 's/^ExecStart=//p' $link)
done
echo "guest: etcd $(busybox cat /var/lib/etcd/db)"
echo "guest: saved $(busybox cat /var/lib/lca/ibu.json)"
echo "guest: reboot $(busybox ls /run/reboot-requested)"
busybox sync
busybox reboot -f
`;

/** A stand-in, which drops the options and starts the command. */
const SYSTEMD_RUN = `#!/usr/bin/busybox sh
while [ "\${1#--}" != "$1" ]; do shift; done
"$@" >/dev/null 2>&1 &
`;

/** Programs under `folder`, and the libraries that they load. */
async function withLibraries(folder: string, programs: string[], libraryPath = ""): Promise<Files> {
  const files = {};
  for (const program of programs) files[join(folder, basename(program))] = readFileSync(program);
  const listing = await run("ldd", programs, { env: { LD_LIBRARY_PATH: libraryPath } });
  for (const [, file] of listing.matchAll(/(\/\S+) \(0x/g))
    files[join("usr/lib", basename(file))] = readFileSync(file);
  return { ...files, lib64: { linkTo: "usr/lib" } };
}

/** An OS with a real kernel, ostree and GNU coreutils, but no Node. `ostree` may be a launcher. */
export async function bootableOs(parts: GuestParts, ostree: string, work: string): Promise<Files> {
  const busybox = readFileSync(parts.busybox);
  await writeFiles(work, {
    "bin/busybox": busybox,
    "bin/start": INITRAMFS_INIT,
    init: { linkTo: "bin/start" },
    ...(await withLibraries("bin", [parts.prepareRoot])),
  });
  await run("sh", ["-c", "find . | bin/busybox cpio -o -H newc > ../initramfs.img"], { cwd: work });

  const [, libraryPath, program = ostree] =
    /^LD_LIBRARY_PATH='?(.*?)'? exec '?(.*?)'? "\$@"$/m.exec(readFileSync(ostree, "latin1")) ?? [];
  const mountPoints = ["boot", "dev", "proc", "run", "sysroot", "tmp", "var"].map((name) => [
    `${name}/.keep`,
    "",
  ]);
  return {
    ...Object.fromEntries(mountPoints),
    ...(await withLibraries(
      "usr/bin",
      [
        program,
        "/bin/cp",
        "/bin/rm",
        "/bin/sync",
        "/bin/tar",
        "/usr/bin/env",
        "/usr/bin/flock",
        "/usr/bin/stat",
        "/bin/sh",
        "/bin/mount",
        "/usr/bin/unshare",
        "/sbin/fsfreeze",
        "/usr/bin/touch",
      ],
      libraryPath,
    )),
    ostree: { linkTo: "sysroot/ostree" },
    "usr/bin/busybox": busybox,
    "usr/bin/init": OS_INIT,
    "usr/bin/systemd-run": SYSTEMD_RUN,
    "usr/lib/modules/6.1.0/vmlinuz": readFileSync(parts.kernel),
    "usr/lib/modules/6.1.0/initramfs.img": readFileSync(join(work, "../initramfs.img")),
  };
}

export async function makeDisk(sysroot: string, disk: string) {
  writeFileSync(disk, "");
  await run("mke2fs", ["-q", "-t", "ext4", "-d", sysroot, disk, "1G"], { env });
}

/** Boots the disk's default entry, with no network, and gives the guest's report and then the kernel's messages. */
export async function boot(qemu: string, disk: string, work: string): Promise<string> {
  const debugfs = (request: string) => run("debugfs", ["-R", request, disk], { env });
  const names = (await debugfs("ls -p /boot/loader/entries")).match(/ostree-[^/]+\.conf/g) ?? [];
  const entries = await Promise.all(names.map((name) => debugfs(`cat /boot/loader/entries/${name}`)));
  const entry = chooseBootEntry(entries);
  mkdirSync(work, { recursive: true });
  for (const part of ["kernel", "initrd"]) await debugfs(`dump /boot${entry[part]} ${join(work, part)}`);

  const machine = "-accel tcg -m 768 -nodefaults -nic none -display none -serial stdio -no-reboot".split(" ");
  const storage = [
    "-drive",
    `file=${disk},format=raw,if=none,id=disk,cache=unsafe`,
    "-device",
    "nvme,drive=disk,serial=0",
  ];
  const linux = ["-kernel", join(work, "kernel"), "-initrd", join(work, "initrd"), "-append", entry.options];
  const output = await run(qemu, [...machine, ...storage, ...linux], {
    signal: AbortSignal.timeout(300_000),
  });
  return (await debugfs("cat /report.txt")) + output;
}
