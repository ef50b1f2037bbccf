#!/usr/bin/env bash
# Usage: library.sh LIBRARY INCLUDE_DIRECTORY
# The library exports the calls that the headers declare and nothing else, and links no CUDA library.
set -euo pipefail
exported=$(nm --dynamic --defined-only --format=just-symbols "$1" | sort)
declared=$(grep -hoP '^WEFT_API [^(]*\b\Kweft_\w+(?=\()' "$2"/weft/*.h | sort)
diff <(echo "$declared") <(echo "$exported")

needed=$(readelf --dynamic "$1" | grep NEEDED)
imported=$(nm --dynamic --undefined-only --format=just-symbols "$1")
! grep -E '\[lib(cu|nv)' <<<"$needed" && ! grep -E '^(cu|nvrtc)' <<<"$imported"
