#!/usr/bin/env bash
# Usage: use_prefix.sh PREFIX HAS_TOOL
# The Weft in this folder serves find_package and pkg-config, and its tool runs.
set -euo pipefail
here=$(dirname "$0")
prefix=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
library=$(find "$prefix" -name libweft.so)
libdir=$(dirname "$library")
[[ -z $(find "$prefix" -name 'libcuda*') ]] # the emulator stays behind

"${CMAKE:-cmake}" -S "$here/consumer" -B "$work/build" -DCMAKE_PREFIX_PATH="$prefix"
"${CMAKE:-cmake}" --build "$work/build"
"$here/prints.sh" "$prefix/" ldd "$work/build/multiply"
"$here/prints.sh" 'y = 102 30 504' "$work/build/multiply"

read -ra flags <<<"$(PKG_CONFIG_PATH=$libdir/pkgconfig pkg-config --cflags --libs weft) ${LDFLAGS:-}"
"${CC:-cc}" "$here/../../examples/multiply.c" "${flags[@]}" -Wl,-rpath,"$libdir" -o "$work/multiply"
"$here/prints.sh" 'y = 102 30 504' "$work/multiply"

if (($2)); then
  "$here/prints.sh" "$prefix/" ldd "$prefix/bin/weft"
  "$here/prints.sh" cpu "$prefix/bin/weft" devices
fi
