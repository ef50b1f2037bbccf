"""Times lower triangular solves beside cuSPARSE's on a GPU, or beside MKL's optimised ones on the CPU."""

import argparse
import ctypes
import os
import time
from collections.abc import Callable, Iterator
from ctypes import byref, c_double, c_int, c_int64, c_size_t, c_void_p
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
import weft

ROUNDS, SOLVES = 3, 5
Solve = Callable[[], Any]


def must(status: int) -> None:
    if status:
        raise RuntimeError(f"the peer failed with status {status}")


def cusparse(library: ctypes.CDLL, handle: c_void_p, a: Any, b: Any, x: Any) -> Solve:
    """The numbers are cusparse.h's: 1 is CUDA_R_64F, 2 is CUSPARSE_INDEX_32I, and 0 is lower and not unit."""
    import cupy

    matrix, given, found, plan, size = c_void_p(), c_void_p(), c_void_p(), c_void_p(), c_size_t()
    arrays = (c_void_p(array.data.ptr) for array in (a.indptr, a.indices, a.data))
    must(library.cusparseCreateCsr(byref(matrix), *map(c_int64, (*a.shape, a.nnz)), *arrays, 2, 2, 0, 1))
    for attribute in 0, 1:
        must(library.cusparseSpMatSetAttribute(matrix, attribute, byref(c_int(0)), c_size_t(4)))
    for vector, array in (given, b), (found, x):
        must(library.cusparseCreateDnVec(byref(vector), c_int64(array.size), c_void_p(array.data.ptr), 1))
    must(library.cusparseSpSV_createDescr(byref(plan)))
    call = handle, 0, byref(c_double(1)), matrix, given, found, 1, 0, plan
    must(library.cusparseSpSV_bufferSize(*call, byref(size)))
    buffer = cupy.empty(size.value, "u1")
    must(library.cusparseSpSV_analysis(*call, c_void_p(buffer.data.ptr)))
    return lambda: (library.cusparseSpSV_solve(*call), buffer)


class Description(ctypes.Structure):
    _fields_ = ("type", c_int), ("mode", c_int), ("diagonal", c_int)


def mkl(library: ctypes.CDLL, a: Any, b: Any, x: Any) -> Solve:
    """The numbers are mkl_spblas.h's, for a lower triangle that has its diagonal and is not transposed."""
    matrix, lower, plain = c_void_p(), Description(23, 40, 50), 10
    arrays = (c_void_p(array.ctypes.data) for array in (a.indptr, a.indptr[1:], a.indices, a.data))
    must(library.mkl_sparse_d_create_csr(byref(matrix), 0, *a.shape, *arrays))
    must(library.mkl_sparse_set_sv_hint(matrix, plain, lower, 100_000))
    must(library.mkl_sparse_optimize(matrix))
    vectors = c_void_p(b.ctypes.data), c_void_p(x.ctypes.data)
    return partial(library.mkl_sparse_d_trsv, plain, c_double(1), matrix, lower, *vectors)


def patterns(size: int, files: list[Path]) -> Iterator[tuple[str, Any]]:
    def grid(*sides: int) -> Any:
        rows = int(np.prod(sides))
        steps = np.cumprod([1, *sides[:-1]])
        bands = [np.arange(step, rows) // step % side > 0 for step, side in zip(steps, sides, strict=True)]
        return sp.diags(bands, -steps, dtype=float)

    line = sp.diags([1.0, 1.0, 1.0], [-1, 0, 1], (size // 3, size // 3), "csr")
    yield "7 points", grid(size, size, size)
    yield "5 points", grid(14 * size, 14 * size)
    yield "27 points of 3 unknowns", sp.kron(sp.kron(sp.kron(line, line, "csr"), line, "csr"), np.ones((3, 3)), "csr")
    yield "One chain", grid(size**3 // 16)
    yield "Independent rows", sp.identity(size**3 // 2)
    for path in files:
        yield path.name.split(".mtx")[0], weft.mmread(path, "cpu").tocsr()


def dominant_triangle(pattern: Any) -> Any:
    strict = sp.tril(pattern, -1, "csr")
    strict.eliminate_zeros()
    strict.data = np.random.default_rng(0).uniform(-1, 1, strict.nnz)
    return sp.csr_matrix(strict + sp.diags(1.0 + np.diff(strict.indptr)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", help="the path or name of libcusparse.so, or of libmkl_rt.so")
    parser.add_argument("files", nargs="*", type=Path, help="matrices, whose lower triangles' patterns are used")
    parser.add_argument("--size", type=int, default=128, help="of a side of the cube")
    args = parser.parse_args()
    library = ctypes.CDLL(args.peer)
    place, arrays, peer = sp.csr_matrix, np, partial(mkl, library)
    on_gpu = hasattr(library, "cusparseCreate")
    if on_gpu:
        import cupy
        import cupyx.scipy.sparse

        handle = c_void_p()
        must(library.cusparseCreate(byref(handle)))
        place, arrays, peer = cupyx.scipy.sparse.csr_matrix, cupy, partial(cusparse, library, handle)

    def clock() -> float:
        if on_gpu:
            cupy.cuda.runtime.deviceSynchronize()
        elif os.environ.get("OMP_NUM_THREADS") == "1":
            return time.process_time()  # which other programs disturb less
        return time.perf_counter()

    def fastest(work: Callable[[], Any], times: int) -> tuple[float, Any]:
        least = np.inf
        for _ in range(ROUNDS):
            start = clock()
            for _ in range(times):
                result = work()
            least = min(least, clock() - start)
        return 1e3 * least / times, result

    print("| Pattern | Rows | Analysis: peer | Weft | Solve: peer | Weft | Ratio |\n|---|" + "--:|" * 6)
    for name, pattern in patterns(args.size, args.files):
        a = place(dominant_triangle(pattern))
        b, theirs = arrays.ones(a.shape[0]), arrays.empty(a.shape[0])
        peer_setup, solve = fastest(partial(peer, a, b, theirs), 1)
        setup, triangle = fastest(partial(weft.Triangular, a), 1)
        (peer_solve, _), (ours, x) = fastest(solve, SOLVES), fastest(partial(triangle.solve, b), SOLVES)
        if not arrays.allclose(x, theirs):
            raise RuntimeError(f"the solutions of {name} differ")
        cells = f"{peer_setup:.3g} | {setup:.3g} | {peer_solve:.3g} | {ours:.3g} | {peer_solve / ours:.1f}"
        print(f"| {name} | {a.shape[0]:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
