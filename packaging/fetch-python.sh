#!/bin/sh
# Unpacks Debian's Python and its headers in folder $1, for suite $2 and architecture $3.
# It also installs the packages that are named after those.
set -eu
. "$(dirname "$0")/host.sh"
out=$1 suite=$2 arch=$3
shift 3

need_packages mmdebstrap "$@"
is_built "$out" && exit
rm -rf "$out"
mkdir -p "$out"
bootstrap "$suite" "$out" --mode=chrootless --variant=extract --arch="$arch" --include=python3,libpython3-dev,libstdc++6
mark_built "$out"
