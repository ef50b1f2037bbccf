#!/usr/bin/env python3
"""Times weft_market_read beside SciPy's mmread or load_npz, and tocsr, and measures Weft's peak memory."""

import argparse
import ctypes
import multiprocessing
import re
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
import scipy
import scipy.io
import scipy.sparse

CASES = ("by rows", "by columns", "shuffled", "symmetric", "npz", "npz, stored")
ENTRIES_A_ROW = 20

Result = TypeVar("Result")


def write_matrix(path: Path, entries: int, case: str) -> None:
    random = np.random.default_rng(0)
    side = entries // ENTRIES_A_ROW
    i, j = random.integers(side, size=(2, entries), dtype=np.int32)
    if case == "symmetric":
        i, j = np.maximum(i, j), np.minimum(i, j)
    a = scipy.sparse.coo_matrix((random.normal(size=entries), (i, j)), (side, side))
    if case.startswith("npz"):
        with path.open("wb") as file:
            scipy.sparse.save_npz(file, a.tocsr(), compressed=case == "npz")
        return
    if case != "shuffled":
        a = (a.tocsr() if case == "by rows" else a.tocsc()).tocoo()
    scipy.io.mmwrite(path, a, symmetry="symmetric" if case == "symmetric" else "general")


def memory(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0])


def read_with_weft(library: Path, path: Path, clock: Callable[[], float]) -> tuple[float, float]:
    """Seconds, and the peak memory over the bytes of the CSR."""
    weft = ctypes.CDLL(str(library))
    market = (ctypes.c_int64 * 64)()  # room for a weft_market, which begins with rows, cols and nnz
    before, start = memory("VmRSS"), clock()
    if weft.weft_market_read(bytes(path), None, market):
        raise RuntimeError(f"cannot read {path}")
    return clock() - start, (memory("VmHWM") - before) / (4 * market[0] + 12 * market[2])


def read_with_scipy(path: Path, case: str, clock: Callable[[], float]) -> float:
    start = clock()
    matrix = (scipy.sparse.load_npz if case.startswith("npz") else scipy.io.mmread)(path).tocsr()
    seconds = clock() - start
    del matrix
    return seconds


def in_fresh_process(function: Callable[..., Result], *arguments: object) -> Result:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="libweft.so")
    parser.add_argument("--entries", type=int, default=50_000_000)
    parser.add_argument("--only", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--cpu-time", action="store_true", help="count the process's time, not the wall clock's")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    clock = time.process_time if args.cpu_time else time.perf_counter
    print(f"SciPy {scipy.__version__}; the best of {args.runs} interleaved runs")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "a.mtx"
        for case in args.only:
            write_matrix(path, args.entries, case)
            ours, theirs = [], []
            for _ in range(args.runs):
                ours.append(in_fresh_process(read_with_weft, args.library.resolve(), path, clock))
                theirs.append(in_fresh_process(read_with_scipy, path, case, clock))
            seconds, peak = min(ours)
            print(f"{case:12}Weft {seconds:.2f} s, peak {peak:.2f} x CSR; SciPy {min(theirs):.2f} s", flush=True)


if __name__ == "__main__":
    main()
