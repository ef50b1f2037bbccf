"""Times sparse products, in ms, beside SciPy's on the CPU, or on a GPU beside CuPy's, which are cuSPARSE's."""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial
from operator import matmul
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
import weft

ROUNDS = 3
Case = tuple[str, Any, Any]


def filled(pattern: Any) -> Any:
    a = sp.csr_matrix(pattern).sorted_indices()
    a.data = np.random.default_rng(0).standard_normal(a.nnz)
    return a


def multigrid(name: str, a: Any, n: int, unknowns: int, modes: int) -> Iterator[Case]:
    """A A, and one level of smoothed aggregation in cubes of 27 nodes."""
    along = sp.csr_matrix((np.ones(n), (np.arange(n), np.arange(n) // 3)))
    t = filled(sp.kron(sp.kron(sp.kron(along, along, "csr"), along, "csr"), np.ones((unknowns, modes))))
    p = weft.spgemm(a, t)
    yield f"{name}, A A", a, a
    yield f"{name}, A T", a, t
    yield f"{name}, A P", a, p
    yield f"{name}, R (A P)", p.T.tocsr(), weft.spgemm(a, p)


def cases(size: int, files: list[Path]) -> Iterator[Case]:
    line = sp.diags([1.0, 1.0, 1.0], [-1, 0, 1], (size, size), "csr")
    yield from multigrid("7 points", filled(sp.kronsum(sp.kronsum(line, line), line)), size, 1, 1)
    n = size // 3
    cube = sp.kron(sp.kron(line[:n, :n], line[:n, :n], "csr"), line[:n, :n], "csr")
    yield from multigrid("27 points of 3 unknowns", filled(sp.kron(cube, np.ones((3, 3)))), n, 3, 6)
    for path in files:
        a = filled(weft.mmread(path, "cpu").tocsr())
        yield path.name.split(".mtx")[0], a, a


def sorted_product(a: Any, b: Any) -> None:
    (a @ b).sort_indices()


def milliseconds(work: Callable[[], Any], clock: Callable[[], float]) -> float:
    times = []
    for _ in range(ROUNDS):
        start = clock()
        work()
        times.append(clock() - start)
    return 1e3 * min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="Matrix Market files, which are squared")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cuda")
    parser.add_argument("--size", type=int, default=128, help="of a side of the grid")
    args = parser.parse_args()
    place = sp.csr_matrix
    if args.device == "cuda":
        import cupy
        import cupyx.scipy.sparse

        place = cupyx.scipy.sparse.csr_matrix

    def clock() -> float:
        if args.device == "cuda":
            cupy.cuda.runtime.deviceSynchronize()
        return time.perf_counter()

    print("| Product | Rows | Entries | Peer | Peer, sorted | Weft | Weft, values alone |\n|---|" + "--:|" * 6)
    for name, left, right in cases(args.size, args.files):
        a = place(left)
        b = a if right is left else place(right)
        c = weft.spgemm(a, b)
        works = matmul, sorted_product, weft.spgemm, partial(weft.spgemm, out=c)
        cells = " | ".join(f"{milliseconds(partial(work, a, b), clock):.2f}" for work in works)
        print(f"| {name} | {c.shape[0]:,} | {c.nnz:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
