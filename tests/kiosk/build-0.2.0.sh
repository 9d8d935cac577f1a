#!/bin/sh
# Builds the Debian package of release 0.2.0 as its manual says, and keeps it in folder $1 as edgesig.deb.
# Beside it goes site-packages/, the package's own libraries, with which a workstation runs that release.
# The package is for the version of Python $2, which must be Debian 12's.
set -eu
cd "$(dirname "$0")/../.."
. packaging/host.sh
out=$1 python=$2
RELEASED=c63282a

need_packages gcc git make
is_built "$out" && exit
rm -rf "$out"
mkdir -p "$out"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

git archive $RELEASED | tar -x -C "$work"
make -C "$work" deb ARCH=amd64 PYTHON="$python"
mv "$work"/dist/edgesig_*_amd64.deb "$out/edgesig.deb"
dpkg-deb -x "$out/edgesig.deb" "$work/unpacked"
mv "$work/unpacked/usr/lib/edgesig/packaged/lib/python3.11/site-packages" "$out"
mark_built "$out"
