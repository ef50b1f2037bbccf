#!/usr/bin/env bash
# Usage: headers.sh INCLUDE_DIRECTORY
# Each public header compiles alone, as strict C11 and as C++11, and weft.h includes it.
set -euo pipefail
flags=(-fsyntax-only -pedantic -Wall -Wextra -Werror -I "$1")
for header in "$1"/weft/*.h; do
  name=weft/${header##*/}
  "$CC" -std=c11 "${flags[@]}" -x c - <<<"#include <$name>"
  "$CXX" -std=c++11 "${flags[@]}" -x c++ - <<<"#include <$name>"
  [[ $name == weft/weft.h ]] || grep -F "#include <$name>" "$1/weft/weft.h"
done
