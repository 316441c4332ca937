#!/usr/bin/env bash
# Commits the tree in $1 to the new repository $2, once for each version that the tests boot.
set -euo pipefail
repo=$2
cd "$1"
modules=$(echo usr/lib/modules/*)
ostree init --repo="$repo" --mode=bare
ostree config --repo="$repo" set core.fsync false

commit() {
  sed -i "s/^VERSION_ID=.*/VERSION_ID=\"$2\"/" usr/lib/os-release
  echo "$2" > usr/etc/shipped-with
  ostree commit --repo="$repo" --branch="$1" --add-metadata-string="version=$2" \
    --no-xattrs --selinux-policy=. --tree=dir=. > /dev/null
}

# Lays a script over the initramfs. The kernel finds a further archive only at a multiple of four bytes.
add_to_initramfs() {
  mkdir -p "../overlay/$(dirname "$1")"
  printf '#!/bin/sh\n%s\n' "$2" > "../overlay/$1"
  chmod +x "../overlay/$1"
  truncate --size=%4 "$modules/initramfs.img"
  (cd ../overlay && find . -mindepth 1 | cpio --quiet --create --format=newc) >> "$modules/initramfs.img"
  rm -r ../overlay
}

commit installed 1.0.0

# From here on, the files in /boot differ from those of the installed version.
add_to_initramfs usr/bin/added true
commit good 2.0.0

touch usr/lib/unhealthy
commit unhealthy 3.0.0
rm usr/lib/unhealthy

add_to_initramfs usr/lib/ostree/ostree-prepare-root 'exit 1'
commit initramfs-fails 4.0.0

echo 'not an initramfs' > "$modules/initramfs.img"
commit kernel-panics 5.0.0

echo 'not a kernel' > "$modules/vmlinuz"
commit kernel-unloadable 6.0.0
