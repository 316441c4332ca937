#!/usr/bin/env bash
# Turns the Debian installation in $1 into a tree that ostree can deploy. It leaves `next-policy` beside it.
set -euo pipefail
files=$(dirname "$(realpath "$0")")/files
cd "$1"
kernel=$(ls usr/lib/modules)
modules=usr/lib/modules/$kernel

cp -r --no-preserve=ownership "$files/." .
chroot . systemctl --quiet enable systemd-networkd.service test-shell.socket containerd.service kubelet.service
chroot . systemctl --quiet mask getty.target timers.target e2scrub_reap.service ldconfig.service \
  systemd-hwdb-update.service systemd-journal-catalog-update.service

# Prep unpacks the whole commit under emulation, so whatever the guest does not use is left out.
chroot . modprobe --set-version="$kernel" --show-depends --all \
  virtio_pci virtio_blk virtio_net virtio_rng overlay bridge veth autofs4 crc32c |
  awk '$1 == "insmod" { print "usr" $2 }' > needed
find "$modules" -name '*.ko' | grep -vxFf needed | xargs rm
find "$modules" -type d -empty -delete
chroot . depmod "$kernel"
rm -rf needed usr/lib/{cni,udev/hwdb.*} usr/lib/*/{gconv,perl,libperl.*,xtables} usr/bin/perl5* \
  usr/share/{bash-completion,info,lintian,perl,perl5,selinux,zsh} usr/share/grub/*.pf2

unshare --mount sh -c 'mount -t proc proc proc && mount --rbind /dev dev && exec chroot . "$@"' sh \
  dracut --quiet --no-hostonly --no-early-microcode --gzip --add ostree "/$modules/initramfs.img" "$kernel"
mv "boot/vmlinuz-$kernel" "$modules/vmlinuz"

# Debian's policy does not know ostree's layout. These are the paths by which it knows the same files.
cat >> etc/selinux/default/contexts/files/file_contexts.subs_dist <<END
/usr/etc /etc
/var/home /home
/var/roothome /root
END
sed -i 's/^SELINUX=.*/SELINUX=enforcing/' etc/selinux/config
chroot . semodule --noreload --install=/usr/lib/edge.cil
cp -a etc/selinux ../installed-policy
chroot . semodule --noreload --install=/usr/lib/next.cil
mv etc/selinux ../next-policy
mv ../installed-policy etc/selinux
# ostree has it rebuild the policy from its modules, which Debian keeps in /var. The commits have only the result.
ln -sf ../bin/true usr/sbin/semodule

rm -rf boot/* dev/* var/* home root opt srv mnt media vmlinuz* initrd.img* etc/{apt,hostname,resolv.conf}
mkdir sysroot usr/lib/node
ln -s sysroot/ostree ostree
ln -s var/roothome root
ln -s var/{home,opt,srv,mnt} .
: > etc/machine-id
mv etc usr/etc
