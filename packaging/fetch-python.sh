#!/bin/sh
# Unpacks Debian's Python and its headers in folder $1, for suite $2 and another architecture, $3.
# It also installs $4, the compiler for that architecture.
set -eu
. "$(dirname "$0")/host.sh"
out=$1

need_packages mmdebstrap "$4" "libc6-dev-$3-cross"
is_built "$out" && exit
rm -rf "$out"
mkdir -p "$out"
bootstrap "$2" "$out" --variant=extract --arch="$3" --include=python3,libpython3-dev,libstdc++6
mark_built "$out"
