import numpy as np
from scipy import sparse

DTYPES = ["float32", "float64", "complex64", "complex128"]


def numbers(shape, dtype="float64", seed=1):
    """Small whole numbers, so that every product is exact."""
    real, imaginary = np.random.default_rng(seed).integers(-4, 5, (2, *np.atleast_1d(shape)))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def rectangle(dtype="float64", shape=(37, 23)):
    return sparse.csr_array(numbers(shape, dtype, 2) * (numbers(shape, "int8", 3) > 2))


def definite(dtype="float64", size=60):
    off = -1 + (0.5j if np.dtype(dtype).kind == "c" else 0)
    diagonals = [np.full(size - 1, off), np.linspace(3, 9, size), np.full(size - 1, np.conj(off))]
    return sparse.diags_array(diagonals, offsets=[-1, 0, 1], format="csr", dtype=dtype)


def grid(side):
    chain = sparse.diags_array([-1.0, 2, -1], offsets=[-1, 0, 1], shape=(side, side))
    return sparse.csr_array(sparse.kronsum(chain, chain).toarray())


def shuffled(a, form, seed=0, halves=False):
    """The same matrix with its entries in another order, and perhaps each as two duplicates."""
    a = a.tocoo()
    order = np.random.default_rng(seed).permutation(np.tile(np.arange(a.nnz), 1 + halves))
    rows, columns, values = a.row[order], a.col[order], a.data[order] / (1 + halves)
    if form == "coo":
        return sparse.coo_array((values, (rows, columns)), a.shape)
    major, minor, count = (rows, columns, a.shape[0]) if form == "csr" else (columns, rows, a.shape[1])
    order = np.argsort(major, kind="stable")
    offsets = np.searchsorted(major[order], np.arange(count + 1)).astype(minor.dtype)
    return getattr(sparse, f"{form}_array")((values[order], minor[order], offsets), a.shape)


def with_data(a, values):
    made = a.copy()
    made.data = values
    return made


def residual(a, x, b):
    return np.linalg.norm(a @ x - b) / np.linalg.norm(b)


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


def assert_holds(matrix, expected):
    assert_same(matrix.tocsr().toarray(), expected.toarray())
