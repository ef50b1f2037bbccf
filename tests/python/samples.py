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


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)
