#!/usr/bin/env bash
# Usage: layering.sh SOURCE_DIRECTORY
# Dependencies run one way: base <- formats, driver <- cpu, cuda <- api <- solvers <- bench, bindings.
# Prints each #include that goes against that, and fails if there is one.
set -euo pipefail
cd "$1"
layers='base|formats|driver|cpu|cuda|api|solvers|kernels|modules|engine|src|tests|emulator|bench|\.\.'
toolkit='<(cu(da|blas|sparse|Complex)|nvrtc)'

# check FOLDER ALLOWED: of the layers and CUDA's headers, the folder includes only what ALLOWED matches.
check() {
  [[ -d $1 ]] || return 0
  grep -rnIE "^\s*#\s*include\s*([\"<]($layers)/|$toolkit)" "$1" | grep -vE "include\s*[\"<]?($2)" || true
}

faults=$(
  check include '$'
  check src/kernels 'base/|kernels/'
  check src/engine/base 'base/'
  check src/engine/formats 'base/|formats/'
  check src/engine/driver "base/|driver/|$toolkit"
  check src/engine/cpu 'base/|formats/|cpu/'
  check src/engine/cuda 'base/|formats/|driver/|cuda/|kernels/|modules/'
  check src/engine/api 'base/|formats/|cpu/|cuda/backend\.h|driver/pointer\.h|api/'
  check src/engine/solvers 'base/|formats/|api/|solvers/'
  check bench "$toolkit"
  check bindings '$'
  check examples '$'
)
[[ -z $faults ]] || {
  echo "$faults"
  exit 1
}
