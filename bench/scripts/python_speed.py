"""Times A @ x beside CuPy's and PyTorch's own, as a loop in Python sees it."""

import argparse
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cupy
import cupyx.scipy.sparse
import numpy as np
import torch
import weft

ROUNDS, CALLS = 15, 50


def microseconds(a: Any, x: Any) -> float:
    """The wall time a call, until the GPU has finished."""
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(CALLS):
        a @ x
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / CALLS * 1e6


def compare(theirs: Any, x: Any, to_numpy: Callable[[Any], Any]) -> list[float]:
    """Their median and ours. They take turns, so that a change in the host's speed affects both."""
    ours = weft.Matrix(theirs)
    expected = to_numpy(theirs @ x)
    np.testing.assert_allclose(to_numpy(ours @ x), expected, atol=1e-10 * abs(expected).max())
    rounds = [(microseconds(theirs, x), microseconds(ours, x)) for _ in range(ROUNDS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="Matrix Market files")
    files = parser.parse_args().files
    print(f"{torch.cuda.get_device_name()}, CuPy {cupy.__version__}, PyTorch {torch.__version__}; µs a call")
    print("| Matrix | Entries | CuPy | Weft | Ratio | PyTorch | Weft | Ratio |\n|---|" + "--:|" * 7)
    for path in files:
        a = weft.mmread(path, "cpu").tocsr()
        x = np.random.default_rng(0).standard_normal(a.shape[1]).astype(a.dtype)
        tensor = torch.sparse_csr_tensor(*map(torch.from_numpy, (a.indptr, a.indices, a.data)), a.shape).cuda()
        pairs = [
            compare(cupyx.scipy.sparse.csr_matrix(a), cupy.asarray(x), cupy.asnumpy),
            compare(tensor, torch.from_numpy(x).cuda(), lambda y: y.cpu().numpy()),
        ]
        cells = " | ".join(f"{theirs:.1f} | {ours:.1f} | {theirs / ours:.1f}" for theirs, ours in pairs)
        print(f"| {path.name.split('.mtx')[0]} | {a.nnz:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
