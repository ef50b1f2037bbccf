#!/usr/bin/env bash
# Usage: layering.sh SOURCE_DIRECTORY
# Dependencies run one way, as docs/architecture.md draws them. Prints each #include that goes against that, and each
# cycle between files, and fails if there is one.
set -euo pipefail
cd "$1"
layers='base|formats|driver|cpu|cuda|sweeps|matrix|algebra|factors|krylov|preconditioners|automatic|api|kernels|modules'
layers+='|engine|src|tests|emulator|bench|\.\.'
toolkit='<(cu(da|blas|sparse|Complex)|nvrtc)'

# check FOLDER ALLOWED: of the layers and CUDA's headers, the folder includes only what ALLOWED matches.
check() {
  [[ -d $1 ]] || return 0
  grep -rnIE "^\s*#\s*include\s*([\"<]($layers)/|$toolkit)" "$1" | grep -vE "include\s*[\"<]?($2)" || true
}

# A header and the sources of its name count as one file.
cycles() {
  [[ -d src ]] || return 0
  { grep -rIoE '^\s*#\s*include\s*"[^"]+' src || true; } |
    sed -E 's,^src/(engine/)?,,; s,\.[a-z]+:[^"]*", ,; s,\.[a-z]+$,,' | { tsort >/dev/null || true; } 2>&1
}

faults=$(
  check include '$'
  check src/kernels 'base/|kernels/'
  check src/kernels/common 'base/|kernels/common/'
  check src/kernels/csr 'base/|kernels/(common|csr)/'
  check src/engine/base 'base/'
  check src/engine/driver "base/|driver/|$toolkit"
  check src/engine/cpu 'base/|cpu/'
  check src/engine/cpu/csr 'base/|cpu/csr/|cpu/typed\.h'
  check src/engine/formats 'base/|cpu/csr/|formats/'
  check src/engine/cuda 'base/|driver/|cuda/|kernels/|modules/'
  check src/engine/cuda/csr 'base/|driver/|cuda/(csr/|[a-z]+\.h)|kernels/(common|csr)/|modules/'
  check src/engine/sweeps 'base/|cpu/typed\.h|kernels/krylov/|sweeps/'
  check src/engine/matrix 'base/|sweeps/|matrix/'
  check src/engine/algebra 'base/|sweeps/|matrix/|algebra/'
  check src/engine/factors 'base/|sweeps/|matrix/|algebra/|factors/'
  check src/engine/krylov 'base/|sweeps/|krylov/'
  check src/engine/preconditioners 'base/|sweeps/|matrix/|algebra/|preconditioners/'
  check src/engine/automatic 'base/|sweeps/|matrix/|algebra/|factors/|krylov/|preconditioners/|automatic/'
  check src/engine/api 'base/|formats/|cpu/(csr/|backend\.h)|cuda/backend\.h|driver/pointer\.h|matrix/|algebra/|factors/|krylov/|preconditioners/|automatic/|api/'
  check bench "$toolkit|kernels/common/platform\.cuh"
  check bindings '$'
  check examples '$'
  cycles
)
[[ -z $faults ]] || {
  echo "$faults"
  exit 1
}
