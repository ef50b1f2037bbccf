"""The largest singular values of a sparse matrix, by random projection: what scikit-learn's TruncatedSVD computes.

Usage: python truncated_svd.py MATRIX [COMPONENTS]
"""

import sys

import numpy as np
import weft
from numpy.typing import NDArray


def truncated_svd(a: weft.Matrix, components: int, passes: int = 7) -> tuple[NDArray[np.inexact], ...]:
    """U, s and V.H. The matrix only ever multiplies blocks, on its device."""
    basis = np.random.default_rng(0).standard_normal((a.shape[1], components + 10))
    for _ in range(passes):
        basis = np.linalg.qr(a.H @ np.linalg.qr(a @ basis).Q).Q
    u, s, small = np.linalg.svd(a @ basis, full_matrices=False)
    return u[:, :components], s[:components], small[:components] @ basis.conj().T


if __name__ == "__main__":
    print(*truncated_svd(weft.mmread(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 5)[1])
