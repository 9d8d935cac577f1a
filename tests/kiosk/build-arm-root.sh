#!/bin/sh
# Unpacks Debian's Python for aarch64 in folder $1, and writes $1/python, which runs it under qemu-user.
set -eu
. "$(dirname "$0")/host.sh"
out=$1
root=$out/root

need_packages debootstrap qemu-user-static gcc-aarch64-linux-gnu libc6-dev-arm64-cross
is_built "$out" && exit
rm -rf "$out"
mkdir -p "$root"

debootstrap --download-only --arch=arm64 --variant=minbase \
    --include=python3-dev,python3-pip,ca-certificates "$SUITE" "$out/download" "$(mirror)"
for package in "$out"/download/var/cache/apt/archives/*.deb; do
    dpkg-deb -x "$package" "$root"
done
rm -r "$out/download"

# onnxruntime crashes on the host's description of an x86 processor. qemu looks for files in the root first.
mkdir -p "$root/proc" "$root/sys/devices/system/cpu"
echo 0 | tee "$root/sys/devices/system/cpu/possible" > "$root/sys/devices/system/cpu/present"
cat > "$root/proc/cpuinfo" <<END
processor : 0
Features : fp asimd evtstrm crc32 cpuid
CPU implementer : 0x41
CPU architecture : 8
CPU variant : 0x0
CPU part : 0xd03
CPU revision : 4
END

# With -0, Python takes this script for itself, so its child processes need no binfmt_misc on the host.
# It calls its compiler aarch64-linux-gnu-gcc, which on the host is the cross compiler.
cat > "$out/python" <<END
#!/bin/sh
export PYTHONHOME="$root/usr" CPATH="$root/usr/include"
exec qemu-aarch64-static -cpu cortex-a53 -L "$root" -0 "\$0" "$root/usr/bin/python3" "\$@"
END
chmod +x "$out/python"
mark_built "$out"
