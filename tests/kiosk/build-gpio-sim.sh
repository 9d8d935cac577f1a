#!/bin/sh
# build-gpio-sim.sh RELEASE FILE: builds the kernel's GPIO simulator for a Debian kernel, such as
# 6.1.0-30-amd64, as FILE. Debian leaves it out, and also the simulated interrupts that it needs.
set -eu
release=$1
module=$(realpath -m "$2")
series=$(echo "$release" | cut -d. -f1,2)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

apt-get download -qq "linux-headers-$release"
version=$(dpkg-deb -f linux-headers-*.deb Version)
common=linux-headers-${release%-*}-common
apt-get download -qq "$common" "linux-kbuild-$series" "linux-source-$series=$version"
for package in linux-headers-*.deb linux-kbuild-*.deb; do dpkg-deb -x "$package" .; done

mkdir module
dpkg-deb --fsys-tarfile linux-source-*.deb | tar -xO "./usr/src/linux-source-$series.tar.xz" |
    tar -xJ -C module --strip-components=3 --wildcards \
        '*/drivers/gpio/gpio-sim.c' '*/drivers/gpio/gpiolib.h' '*/kernel/irq/irq_sim.c'
# Modules may not call irq_to_desc.
sed -i 's/irq_to_desc(irqnum)/irq_data_to_desc(irq_get_irq_data(irqnum))/' module/irq_sim.c
printf 'obj-m := gpio_sim.o\ngpio_sim-y := gpio-sim.o irq_sim.o\n' > module/Kbuild
make -s -C "usr/src/$common" O="$work/usr/src/linux-headers-$release" M="$work/module" \
    CONFIG_DEBUG_INFO_BTF_MODULES= modules
cp module/gpio_sim.ko "$module"
