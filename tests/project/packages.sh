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

# The headers of Python 3.12 assume that constants are immortal, so a wheel built with them is the hardest case for
# the oldest Python. That one has PyTorch too. The git URL is installed into a free-threaded Python.
oldest=$(sed -n 's/^requires-python = ">=\(.*\)"/\1/p' "$root/pyproject.toml")
"$root/scripts/other-python" oldest "python=$oldest" 'pytorch=*=cpu_generic*' scipy pytest
"$root/scripts/other-python" builder python=3.12
"$root/scripts/other-python" free-threaded python-freethreading scipy pytest
pythons=$root/build/pythons

export CMAKE_ARGS=-DWEFT_CUDA=OFF SKBUILD_CMAKE_BUILD_TYPE=None OMP_WAIT_POLICY=passive
PYTHON=$pythons/builder/bin/python "$root/scripts/wheel" dist

# try_python NAME SOURCE: installs the package into a folder NAME, and runs its tests with that Python.
try_python() {
  local python=$pythons/$1/bin/python
  "$python" -m pip install --quiet --disable-pip-version-check --no-deps --no-cache-dir --target "$1" "$2"
  PYTHONPATH=$work/$1 "$python" -B -m pytest --quiet "$root/tests/python"
}
"$pythons/oldest/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile torch-geometric==2.8.1
"$pythons/oldest/bin/python" -c 'import torch' # or its tests would be skipped
try_python oldest dist/*.whl
"$here/prints.sh" "$work/oldest/weft/../weft.libs/libgomp" ldd "$work/oldest/weft/_core.abi3.so"
try_python free-threaded "git+$url@$commit"
