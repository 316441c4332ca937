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

commit installed 1.0.0

# Padding, so that from here on the files in /boot are not those of the installed version.
truncate --size=+512 "$modules/initramfs.img"
rm -r usr/etc/selinux
mv ../next-policy usr/etc/selinux
commit good 2.0.0

touch usr/lib/unhealthy
commit unhealthy 3.0.0
rm usr/lib/unhealthy

# Without its initramfs the kernel finds no disk, and panics.
echo 'not an initramfs' > "$modules/initramfs.img"
commit unbootable 4.0.0
