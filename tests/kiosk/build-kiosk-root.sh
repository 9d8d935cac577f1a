#!/bin/sh
# Builds a bare Debian machine in folder $1: root/, vmlinuz and initrd. Does nothing if it is there.
set -eu
. "$(dirname "$0")/host.sh"
out=$1
root=$out/root

need_packages debootstrap e2fsprogs qemu-system-x86
is_built "$out" && exit
rm -rf "$out"
mkdir -p "$out"

system=systemd-sysv,udev,kmod,dbus,sudo,ca-certificates
manual=python3-venv,python3-dev,gcc  # what docs/install.md asks for
harness=tiny-initramfs-core,inotify-tools
debootstrap --variant=minbase --include="$system,$manual,$harness" "$SUITE" "$root" "$(mirror)"

# The kernel is only unpacked: installing it would bring a large initramfs that is slow to build and boot.
chroot "$root" sh -euc '
    apt-get update -q
    cd /tmp
    apt-get download $(apt-cache depends linux-image-amd64 | sed -n "s/.*Depends: //p")
    dpkg-deb -x linux-image-*.deb kernel
    version=$(ls kernel/lib/modules)
    (cd kernel/lib/modules/$version/kernel && rm -r sound net drivers/gpu drivers/media drivers/net)
    mv kernel/lib/modules /lib/
    depmod $version
    mktirfs -o /initrd -m no -M no --include-modules=virtio_pci,virtio_blk,crc32c_generic,ext4 $version
    mv kernel/boot/vmlinuz-* /vmlinuz
    rm -r /tmp/* /var/lib/apt/lists/*
    apt-get clean
    systemctl mask getty.target apt-daily.timer apt-daily-upgrade.timer e2scrub_all.timer \
        e2scrub_reap.service fstrim.timer dpkg-db-backup.timer systemd-logind.service
'
mv "$root/vmlinuz" "$root/initrd" "$out"
mark_built "$out"
