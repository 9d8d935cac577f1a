#!/bin/sh
# Builds a Debian 12 machine without a compiler in folder $1: root/, vmlinuz and initrd. Beside them goes
# released/, the /opt/edgesig of version 0.1.0, for which Python $2 builds the wheels.
set -eu
cd "$(dirname "$0")/../.."
. packaging/host.sh
out=$1 python=$2
root=$out/root
RELEASED=0ea5ede

need_packages e2fsprogs gcc git libelf1 make mmdebstrap openssh-client qemu-system-x86 xz-utils
is_built "$out" && exit
rm -rf "$out"
mkdir -p "$out/source"

system=systemd-sysv,udev,kmod,dbus,sudo,openssh-server,python3,python3-venv
harness=tiny-initramfs-core,inotify-tools,iproute2,python3-evdev
bootstrap bookworm "$root" --variant=apt --include="$system,$harness" \
    --customize-hook='chroot "$1" sh -c "cd /srv && apt-get download \$(apt-cache depends linux-image-amd64 | sed -n \"s/.*Depends: //p\")"'

git archive $RELEASED | tar -x -C "$out/source"
"$python" -m pip wheel --quiet --constraint "$out/source/constraints.txt" --wheel-dir "$root/tmp/wheels" "$out/source"
rm -r "$out/source"

# The kernel is only unpacked: installing it would bring a large initramfs that is slow to build and boot.
env -i PATH=/usr/sbin:/usr/bin chroot "$root" sh -euc '
    cd /tmp
    dpkg-deb -x /srv/linux-image-*.deb kernel
    version=$(ls kernel/lib/modules)
    (cd kernel/lib/modules/$version/kernel && rm -r sound drivers/gpu drivers/media drivers/net/*/)
    mv kernel/lib/modules /lib/
    depmod $version
    mktirfs -o /initrd -m no -M no --include-modules=virtio_pci,virtio_blk,crc32c_generic,ext4 $version
    mv kernel/boot/vmlinuz-* /vmlinuz

    python3 -m venv /opt/edgesig
    /opt/edgesig/bin/pip install --quiet --no-index --find-links wheels edgesig

    useradd --create-home --password "*" pi
    echo "pi ALL=(ALL) NOPASSWD: ALL" > /etc/sudoers.d/pi  # as on Raspberry Pi OS
    echo kiosk > /etc/hostname
    echo "127.0.0.1 localhost kiosk" > /etc/hosts
    rm -r /tmp/* /srv/* /etc/ssh/ssh_host_*
    : > /etc/resolv.conf
    systemctl mask getty.target apt-daily.timer apt-daily-upgrade.timer e2scrub_all.timer \
        e2scrub_reap.service fstrim.timer dpkg-db-backup.timer systemd-logind.service
'
tests/kiosk/build-gpio-sim.sh "$(ls "$root/lib/modules")" "$root/srv/gpio_sim.ko"
mv "$root/vmlinuz" "$root/initrd" "$out"
mv "$root/opt/edgesig" "$out/released"
mark_built "$out"
