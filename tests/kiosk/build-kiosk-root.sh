#!/bin/sh
# Builds two machines without a compiler in folder $1: bookworm/ (Debian 12) and trixie/ (Debian 13), with one
# vmlinuz and initrd. Beside them goes released/, the /opt/edgesig of version 0.1.0, for which Python $2 builds
# the wheels.
set -eu
cd "$(dirname "$0")/../.."
. packaging/host.sh
out=$1 python=$2
RELEASED=0ea5ede

need_packages e2fsprogs gcc git libelf1 make mmdebstrap openssh-client qemu-system-x86 xz-utils
is_built "$out" && exit
rm -rf "$out"
mkdir -p "$out/source"

inside() { env -i PATH=/usr/sbin:/usr/bin chroot "$out/$1" sh -euc "$2"; }

packages=systemd-sysv,udev,kmod,dbus,sudo,openssh-server,python3,inotify-tools,iproute2,python3-evdev
bootstrap trixie "$out/trixie" --variant=apt --include="$packages"
bootstrap bookworm "$out/bookworm" --variant=apt --include="$packages,python3-venv,tiny-initramfs-core" \
    --customize-hook='chroot "$1" sh -c "cd /srv && apt-get download \$(apt-cache depends linux-image-amd64 | sed -n \"s/.*Depends: //p\")"'

git archive $RELEASED | tar -x -C "$out/source"
"$python" -m pip wheel --quiet --constraint "$out/source/constraints.txt" --wheel-dir "$out/bookworm/tmp/wheels" "$out/source"
rm -r "$out/source"

# The kernel is only unpacked: installing it would bring a large initramfs that is slow to build and boot.
inside bookworm '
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
    rm -r /tmp/* /srv/*
'
mv "$out/bookworm/vmlinuz" "$out/bookworm/initrd" "$out"
mv "$out/bookworm/opt/edgesig" "$out/released"

# Both boot Debian 12's kernel, so that the GPIO simulator is built once, by this host's compiler.
cp -al "$out/bookworm/usr/lib/modules" "$out/trixie/usr/lib/"
tests/kiosk/build-gpio-sim.sh "$(ls "$out/bookworm/lib/modules")" "$out/trixie/srv/gpio_sim.ko"

for suite in bookworm trixie; do
    inside $suite '
        useradd --create-home --groups sudo --password "*" pi  # as on Raspberry Pi OS, sudo wants a password
        echo kiosk > /etc/hostname
        echo "127.0.0.1 localhost kiosk" > /etc/hosts
        rm /etc/ssh/ssh_host_*
        : > /etc/resolv.conf
        systemctl mask getty.target apt-daily.timer apt-daily-upgrade.timer e2scrub_all.timer \
            e2scrub_reap.service fstrim.timer dpkg-db-backup.timer systemd-logind.service systemd-firstboot.service
    '
done
mark_built "$out"
