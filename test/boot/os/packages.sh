#!/usr/bin/env bash
# Installs Debian's packages into the new directory $1, from the mirror that this machine's apt uses.
set -euo pipefail
tree=$1
release=bookworm
packages=(
  linux-image-cloud-amd64 kmod dracut grub-pc-bin grub2-common e2fsprogs
  systemd systemd-sysv udev dbus passwd
  ostree ostree-boot bubblewrap skopeo
  policycoreutils selinux-policy-default
)

mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $release" | sed -n 1p)
[ -n "$mirror" ] || { echo "apt has no source for Debian $release." >&2; exit 1; }

mmdebstrap --quiet --mode=root --variant=essential --include="${packages[*]}" \
  --aptopt="$(apt-config dump --no-empty Acquire | grep -iE 'proxy|check-' || echo '#')" \
  --dpkgopt='path-exclude=/usr/share/doc/*' \
  --dpkgopt='path-exclude=/usr/share/man/*' \
  --dpkgopt='path-exclude=/usr/share/locale/*' \
  "$release" "$tree" "$mirror"
