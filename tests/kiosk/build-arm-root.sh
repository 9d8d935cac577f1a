#!/bin/sh
# Builds a Debian 13 machine for arm64 in folder $1: trixie/, vmlinuz and initrd.
# The host must run arm64 programs by itself, as Debian does once qemu-user-static is installed.
set -eu
cd "$(dirname "$0")/../.."
. packaging/host.sh
out=$1 root=$1/trixie

need_packages arch-test e2fsprogs mmdebstrap openssh-client qemu-system-arm qemu-user-static
is_built "$out" && exit
rm -rf "$out"
mkdir -p "$out"

packages=systemd-sysv,udev,kmod,dbus,sudo,openssh-server,python3,iproute2,python3-evdev,tiny-initramfs-core
bootstrap trixie "$root" --arch=arm64 --variant=apt --include="$packages" \
    --customize-hook='chroot "$1" sh -c "cd /srv && apt-get download \$(apt-cache depends linux-image-arm64 | sed -n \"s/.*Depends: //p\")"'

# Only the modules that the checks load are unpacked, and this host decompresses them.
dpkg-deb --fsys-tarfile "$root"/srv/linux-image-*.deb | tar -x -C "$root" --wildcards './boot/vmlinuz-*' \
    '*/modules.builtin*' '*/modules.order' '*/kernel/fs/ext4' '*/kernel/fs/jbd2' '*/mbcache.ko*' '*crc*.ko*' \
    '*virtio*.ko*' '*failover.ko*' '*/uinput.ko*' '*/evdev.ko*'
find "$root/usr/lib/modules" -name '*.ko.xz' -exec unxz {} +
env -i PATH=/usr/sbin:/usr/bin chroot "$root" sh -euc '
    version=$(ls /lib/modules)
    depmod $version
    mktirfs -o /initrd -m no -M no --include-modules=virtio_pci,virtio_blk,crc32c_generic,ext4 $version
    useradd --create-home --groups sudo --password "*" pi
    echo kiosk > /etc/hostname
    echo "127.0.0.1 localhost kiosk" > /etc/hosts
    rm /srv/* /etc/ssh/ssh_host_*
    systemctl mask getty.target apt-daily.timer apt-daily-upgrade.timer systemd-firstboot.service
'
mv "$root/initrd" "$out"
mv "$root"/boot/vmlinuz-* "$out/vmlinuz"
mark_built "$out"
