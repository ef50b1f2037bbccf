#!/usr/bin/env bash
# Usage: regions.sh SOURCE_DIRECTORY
# Each OpenMP region can run in a forked child: it is given a size, and takes none of OpenMP's global locks.
# GCC takes one for a critical section, and for a region with more than one reduction.
set -euo pipefail
pragmas=$(find "$1" -type f -exec sed -s ':join; /\\$/ { N; s/\\\n//; b join }' {} + | grep '^#pragma omp')
faults=$(awk '/ parallel/ && !/num_threads/ || / critical/ || /reduction(.*reduction|\([^)]*,)/' <<<"$pragmas")
[[ -z $faults ]] || {
  echo "$faults"
  exit 1
}
