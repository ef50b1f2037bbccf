#!/usr/bin/env bash
# The layering check fails on each of these includes, and on a cycle, and names the file.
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
src/engine/base "api/arguments.h"
src/engine/cpu "driver/device.h"
src/engine/cpu <cuda.h>
src/engine/cuda "cpu/backend.h"
src/engine/formats "../api/arguments.h"
src/engine/cuda/csr "cuda/layouts/plan.h"
src/engine/matrix "cuda/backend.h"
src/engine/krylov "preconditioners/jacobi.h"
src/engine/preconditioners "krylov/solver.h"
src/kernels/common "kernels/layouts/relay.h"
src/kernels "driver/module.h"
include/weft <cuda_runtime.h>
bench "base/error.h"
END

echo '#include "base/second.h"' >"$tree/src/engine/base/first.c"
echo '#include "base/first.h"' >"$tree/src/engine/base/second.c"
if report=$("$(dirname "$0")/layering.sh" "$tree"); then
  echo "two files may need each other"
  exit 1
fi
grep -F base/second <<<"$report"
