#!/usr/bin/env bash
# Usage: PETSC_DIR=INSTALLED tests/petsc/real_gpu.sh BUILD_DIRECTORY
# For a real GPU and a PETSc with CUDA, such as scripts/build-petsc installs. Compares aijweft with AIJ on CUDA
# vectors, times it against aijcusparse, and counts the copies in a solve of one of PETSc's own examples.
# Two ranks share the GPU. Every step runs even if an earlier one fails.
set -uo pipefail
build=$(realpath "${1:?usage: PETSC_DIR=INSTALLED tests/petsc/real_gpu.sh BUILD_DIRECTORY}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export PETSC_OPTIONS="-dll_append $build/lib/libweft_petsc.so -vec_type cuda -use_gpu_aware_mpi 0"
status=0

on() {
  echo "== -n $*" >&2
  timeout 150 mpiexec -n "$@"
}

for ranks in 1 2; do
  on $ranks "$build/bin/petsc_compare" -mat_type aijweft -dm_mat_type aijweft || status=1
done

mpicc "${PETSC_DIR:?}/share/petsc/examples/src/ksp/ksp/tutorials/ex45.c" -o "$scratch/ex45" \
  -I"$PETSC_DIR/include" -L"$PETSC_DIR/lib" -Wl,-rpath,"$PETSC_DIR/lib" -lpetsc -lm || status=1
for choice in "aijcusparse -pc_type jacobi" "aijweft -pc_type jacobi" "aijweft -pc_type weft"; do
  # shellcheck disable=SC2086
  on 1 "$scratch/ex45" -da_grid_x 100 -da_grid_y 100 -da_grid_z 100 -dm_vec_type cuda -ksp_type cg \
    -ksp_converged_reason -log_view -dm_mat_type $choice |
    grep -E 'Linear solve|Residual|GpuToCpu -|^(KSPSolve|MatMult|PCApply) ' || status=1
done

for ranks in 1 2; do
  for grid in "-side 100" "-side 64 -box" "-side 32 -box -dof 3" "-side 200"; do
    # shellcheck disable=SC2086
    on $ranks "$build/bin/petsc_speed" -peer aijcusparse $grid || status=1
  done
done
for side in 100 160; do
  on 1 "$build/bin/petsc_speed" -peer aijcusparse -solve -side $side || status=1
done
exit $status
