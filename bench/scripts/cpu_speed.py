#!/usr/bin/env python3
"""Times what the CPU engine offers, through Python, beside SciPy and, for several columns, optimised MKL."""

import argparse
import ctypes
import math
import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import scipy.sparse as sp
import weft
from scipy.sparse.linalg import cg

Call = Callable[[], object]
Trial = tuple[str, Call, Call]  # the task, Weft's call and the peer's

WIDTHS = (8, 41, 128)
MOST_DENSE_VALUES = 40_000_000
RANDOM = np.random.default_rng(0)


def stencil(entries: int) -> Any:
    side = round((entries / 7) ** (1 / 3))
    line = sp.diags_array([1.0, 1, 1], offsets=[-1, 0, 1], shape=(side, side))
    return sp.kronsum(sp.kronsum(line, line), line)


def scattered(entries: int, skew: int) -> Any:
    side = entries // 20
    places = (side * RANDOM.random((2, entries)) ** skew).astype(np.int32)
    return sp.coo_array((np.ones(entries), places), (side, side))


def generated(entries: int) -> Iterator[Any]:
    for pattern in stencil(entries), scattered(entries, 1), scattered(entries, 3):
        a = sp.csr_array(pattern)
        a.data = RANDOM.normal(size=a.nnz)
        yield a


class Description(ctypes.Structure):
    _fields_ = [(name, ctypes.c_int) for name in ("type", "mode", "diagonal")]


def beside_mkl(mkl: ctypes.CDLL, a: Any) -> Iterator[Trial]:
    plain, row_major, general = 10, 101, Description(20)
    matrix = weft.Matrix(a, "cpu")
    arrays = [array.ctypes for array in (a.indptr, a.indptr[1:], a.indices, a.data)]
    for x in dense_operands(a, "C"):
        width, handle = x.shape[1], ctypes.c_void_p()
        y = np.empty((a.shape[0], width))
        if (
            mkl.mkl_sparse_d_create_csr(ctypes.byref(handle), 0, *a.shape, *arrays)
            or mkl.mkl_sparse_set_mm_hint(handle, plain, general, row_major, width, 100_000)
            or mkl.mkl_sparse_optimize(handle)
        ):
            raise RuntimeError("MKL refused the matrix")
        factors = ctypes.c_double(1), handle, general, row_major, x.ctypes, width, width
        theirs = partial(mkl.mkl_sparse_d_mm, plain, *factors, ctypes.c_double(0), y.ctypes, width)
        yield f"{width} columns, MKL", partial(matrix.dot, x, out=y), theirs
        mkl.mkl_sparse_destroy(handle)


def dense_operands(a: Any, order: Any) -> Iterator[Any]:
    for width in WIDTHS:
        if max(a.shape) * width <= MOST_DENSE_VALUES:
            yield np.asarray(RANDOM.random((a.shape[1], width)), order=order)


def products(a: Any) -> Iterator[Trial]:
    def trial(task: str, b: Any, x: Any) -> Trial:
        matrix = weft.Matrix(b, "cpu")
        return task, lambda: matrix @ x, lambda: b @ x

    x = RANDOM.random(a.shape[1])
    yield trial("one column", a, x)
    yield trial("single precision", a.astype(np.float32), x.astype(np.float32))
    yield trial("complex", a * (1 + 2j), x * (2 + 1j))
    yield trial("float matrix, double x", a.astype(np.float32), x)
    yield trial("real matrix, complex x", a, x * (2 + 1j))
    for order, suffix in ("C", ""), ("F", ", column-major"):
        for several in dense_operands(a, order):
            yield trial(f"{several.shape[1]} columns{suffix}", a, several)


def set_up(a: Any, runs: int) -> Iterator[Trial]:
    x, by_columns, listed = RANDOM.random(a.shape[0]), a.tocsc(), a.tocoo()
    order = RANDOM.permutation(a.nnz)
    shuffled = sp.coo_array((listed.data[order], (listed.row[order], listed.col[order])), a.shape)
    fresh = iter([weft.Matrix(a, "cpu") for _ in range(runs)])
    yield "first transposed product", lambda: next(fresh).T @ x, lambda: a.tocsc().T @ x
    yield "from CSC", lambda: weft.Matrix(by_columns, "cpu"), by_columns.tocsr
    yield "from COO", lambda: weft.Matrix(shuffled, "cpu"), shuffled.tocsr
    yield "from CSR", lambda: weft.Matrix(a, "cpu"), a.copy
    matrix, updatable = weft.Matrix(a, "cpu"), weft.Matrix(a, "cpu", updatable=True)
    yield "to CSR", matrix.tocsr, a.copy
    yield "update", lambda: matrix.update(a.data), a.copy
    yield "update in place", lambda: updatable.update(a.data), a.copy


def solves(a: Any) -> Iterator[Trial]:
    if a.shape[0] == a.shape[1]:
        links = abs(a + a.T)
        system, b = sp.csr_array(sp.diags_array(1.01 * links.sum(1) + 1) - links), RANDOM.random(a.shape[0])
        solver = weft.Solver(weft.Matrix(system, "cpu"), method="cg", M="jacobi")
        jacobi = sp.diags_array(1 / system.diagonal())
        yield "CG with Jacobi", lambda: solver.solve(b, rtol=1e-8), lambda: cg(system, b, rtol=1e-8, M=jacobi)


def ratio(ours: Call, theirs: Call, runs: int, clock: Callable[[], float]) -> float:
    """The peer's best time over Weft's."""
    best = [math.inf, math.inf]
    for _ in range(runs):
        for side, call in enumerate((ours, theirs)):
            start = clock()
            call()
            best[side] = min(best[side], clock() - start)
    return best[1] / best[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="matrices, in place of generated ones")
    parser.add_argument("--entries", nargs="+", type=int, default=[200_000, 3_000_000])
    parser.add_argument("--mkl", type=Path, help="libmkl_rt.so, to be the only peer")
    parser.add_argument("--cpu-time", action="store_true", help="count the process's time, not the wall clock's")
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    os.environ.setdefault("MKL_THREADING_LAYER", "GNU")
    clock = time.process_time if args.cpu_time else time.perf_counter
    read = (sp.csr_array(weft.mmread(path).tocsr().real, dtype=float, copy=True) for path in args.files)
    ratios = defaultdict(list)
    for a in read if args.files else (a for entries in args.entries for a in generated(entries)):
        groups = [beside_mkl(ctypes.CDLL(args.mkl), a)] if args.mkl else [products(a), set_up(a, args.runs), solves(a)]
        for task, ours, theirs in (trial for group in groups for trial in group):
            ratios[task].append(ratio(ours, theirs, args.runs, clock))
    print(f"{'':28}geomean  worst   each")
    for task, each in ratios.items():
        print(f"{task:28}{geometric_mean(each):7.2f}{min(each):7.2f}  ", *(f"{r:.2f}" for r in each))


if __name__ == "__main__":
    main()
