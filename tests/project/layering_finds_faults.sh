#!/usr/bin/env bash
# The layering check fails on each of these includes, and names the file.
set -euo pipefail
tree=$(mktemp -d)
trap 'rm -rf "$tree"' EXIT
while read -r folder header; do
  mkdir -p "$tree/$folder"
  echo "#include $header" >"$tree/$folder/wrong.c"
  if report=$("$(dirname "$0")/layering.sh" "$tree"); then
    echo "$folder may include $header"
    exit 1
  fi
  grep -F "$folder/wrong.c:1:" <<<"$report"
  rm "$tree/$folder/wrong.c"
done <<'END'
src/engine/base "api/handles.h"
src/engine/cpu "driver/device.h"
src/engine/cpu <cuda.h>
src/engine/cuda "cpu/backend.h"
src/engine/formats "../api/handles.h"
src/kernels "driver/module.h"
include/weft <cuda_runtime.h>
bench "base/error.h"
END
