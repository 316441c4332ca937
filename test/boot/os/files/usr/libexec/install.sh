set -eu
mount -o remount,bind,rw /sysroot
grub-install --target=i386-pc /dev/vda

# ostree writes the menu from now on, whenever the deployments change.
ln -s ../loader/grub.cfg /boot/grub/grub.cfg
ostree config set sysroot.bootloader grub2
grub-mkconfig -o /boot/loader/grub.cfg

setfiles -F /etc/selinux/default/contexts/files/file_contexts /boot /etc /var
chcon system_u:object_r:root_t:s0 /sysroot
find /sysroot/ostree -maxdepth 3 -type d ! -name var -exec chcon system_u:object_r:usr_t:s0 {} +
echo 'The installation is complete'
