#!/usr/bin/env bash
# Usage: install.sh BUILD_DIRECTORY LIBDIR HAS_TOOL
# An installed copy, moved elsewhere, serves find_package and pkg-config, and its tool runs.
set -euo pipefail
here=$(dirname "$0")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prefix=$work/moved
"$CMAKE" --install "$1" --prefix "$work/installed"
mv "$work/installed" "$prefix"
[[ -z $(find "$prefix" -name 'libcuda*') ]] # the emulator stays behind

"$CMAKE" -S "$here/consumer" -B "$work/build" -DCMAKE_PREFIX_PATH="$prefix"
"$CMAKE" --build "$work/build"
"$here/prints.sh" 'y = 102 30 504' "$work/build/multiply"

read -ra flags <<<"$(PKG_CONFIG_PATH=$prefix/$2/pkgconfig pkg-config --cflags --libs weft) $LDFLAGS"
"$CC" "$here/../../examples/multiply.c" "${flags[@]}" -Wl,-rpath,"$prefix/$2" -o "$work/multiply"
"$here/prints.sh" 'y = 102 30 504' "$work/multiply"

if (($3)); then
  "$here/prints.sh" "$prefix/" ldd "$prefix/bin/weft"
  "$here/prints.sh" cpu "$prefix/bin/weft" devices
fi
