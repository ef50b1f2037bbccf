#!/usr/bin/env bash
# Usage: packages.sh BUILD_DIRECTORY
# Each way to get Weft gives one that multiplies, outside the checkout. The .deb and the tarball hold the given
# build. The rest are built from source, the git URLs from HEAD, without CUDA or optimisation to save time.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
root=$(realpath "$here/../..")
build=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

cpack --config "$build/CPackConfig.cmake" -B packages
apt-get install --simulate ./packages/*.deb # their dependencies can be met
dpkg-deb --extract packages/weft_*.deb deb
"$here/use_prefix.sh" "$work/deb/usr" 1
(($(find deb -name libweft.so -exec stat --dereference --format=%s {} +) < 30000000))
if [[ -e $build/bin/petsc_compare ]]; then
  dpkg-deb --extract packages/weft-petsc_*.deb deb
  "$build/bin/petsc_compare" -products_only -mat_type aijweft -dm_mat_type aijweft \
    -dll_append "$(find "$work/deb" -name libweft_petsc.so)"
fi
mkdir tarball
tar -xf packages/*.tar.gz -C tarball --strip-components=1
"$here/use_prefix.sh" "$work/tarball" 1

url=file://$root
commit=$(git -C "$root" rev-parse HEAD)
cmake -S "$here/consumer" -B fetched -G Ninja -DWEFT_URL="$url" -DWEFT_COMMIT="$commit" -DWEFT_CUDA=OFF
cmake --build fetched
"$here/prints.sh" 'y = 102 30 504' fetched/multiply

export CMAKE_ARGS=-DWEFT_CUDA=OFF SKBUILD_CMAKE_BUILD_TYPE=None
"$root/scripts/wheel" dist
tools=$root/build/python-tools/bin
"$tools/pip" install --quiet --disable-pip-version-check --no-deps --target wheel dist/*.whl
"$tools/pip" install --quiet --disable-pip-version-check --no-deps --target git "git+$url@$commit"
"$here/prints.sh" "$work/wheel/weft/../weft.libs/libgomp" ldd "$work/wheel/weft/_core.abi3.so"
for package in wheel git; do
  PYTHONPATH=$package "$here/prints.sh" '[102.  30. 504.]' "$tools/python" -c "
import scipy.sparse, weft
print(weft.Matrix(scipy.sparse.csr_array([[2, 0, 1], [0, 3, 0], [4, 0, 5]])) @ [1, 10, 100])"
done
