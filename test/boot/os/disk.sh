#!/usr/bin/env bash
# Installs the branch `installed` of the repository $1 on the new disk image $2, with the QEMU program $3.
# The disk is never mounted here: the OS puts GRUB on the disk itself, in one boot that QEMU starts without a bootloader.
set -euo pipefail
repo=$1 disk=$2 qemu=$3
sysroot=$PWD/sysroot
kargs=(root=LABEL=root rw console=ttyS0 security=selinux)
# These only save time under emulation.
kargs+=(mitigations=off norandmaps nokaslr cryptomgr.notests loglevel=4)

# Otherwise the deployment is made immutable, and this copy of it cannot be removed.
export OSTREE_SYSROOT_DEBUG=mutable-deployments
mkdir -p "$sysroot/boot"
# ostree freezes the file system that holds /boot, so that must not be this machine's own.
mount -t tmpfs -o mode=755 tmpfs "$sysroot/boot"
ostree admin init-fs --modern "$sysroot"
ostree admin os-init --sysroot="$sysroot" debian
ostree pull-local --repo="$sysroot/ostree/repo" "$repo" installed
ostree admin deploy --sysroot="$sysroot" --os=debian --karg-none "${kargs[@]/#/--karg-append=}" installed
ostree config --repo="$sysroot/ostree/repo" set sysroot.readonly true
cp -a "$sysroot/boot" boot
umount "$sysroot/boot"

truncate --size=6G "$disk"
printf '%s\n' 'start=1MiB, size=255MiB, bootable' 'start=256MiB' | sfdisk --quiet "$disk"
mke2fs -q -t ext4 -L boot -d boot -E "offset=$((1 << 20)),lazy_itable_init=0" "$disk" 255M
mke2fs -q -t ext4 -L root -d "$sysroot" -E "offset=$((256 << 20)),lazy_itable_init=0" "$disk" 5888M

timeout 900 "$qemu" -accel tcg -m 1024 -nodefaults -nic none -display none -no-reboot \
  -serial file:console.log -drive "file=$disk,format=raw,if=virtio,cache=unsafe" \
  -kernel boot/ostree/*/vmlinuz-* -initrd boot/ostree/*/initramfs-* \
  -append "$(sed -n 's/^options //p' boot/loader/entries/*) enforcing=0 panic=-1 rd.shell=0 rd.emergency=reboot systemd.unit=install.service"
grep -q 'The installation is complete' console.log || { tail -40 console.log >&2; exit 1; }
