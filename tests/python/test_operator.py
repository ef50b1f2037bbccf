"""A matrix serves as the operator of SciPy's and CuPy's own solvers."""

import importlib

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse.linalg
import weft
from samples import definite, grid, numbers, rectangle


@pytest.fixture
def linalg(scipy_place):
    return importlib.import_module(("" if scipy_place.device == "cpu" else "cupyx.") + "scipy.sparse.linalg")


@pytest.mark.parametrize("name", ["cg", "gmres"])
def test_linear_systems(scipy_place, linalg, name):
    given, b = definite(), numbers(60)
    x, info = getattr(linalg, name)(scipy_place.matrix(given), scipy_place.array(b), atol=1e-9, rtol=0)
    assert info == 0
    np.testing.assert_allclose(given @ scipy_place.host(x), b, atol=1e-8)


@pytest.mark.parametrize("name", ["lsqr", "lsmr"])
def test_least_squares(scipy_place, linalg, name):
    if name == "lsqr" and scipy_place.device != "cpu":
        pytest.skip("CuPy's lsqr factors a matrix, and takes no operator")
    given, b = rectangle(), numbers(37)
    x = getattr(linalg, name)(scipy_place.matrix(given), scipy_place.array(b), atol=1e-12, btol=1e-12)[0]
    np.testing.assert_allclose(scipy_place.host(x), np.linalg.lstsq(given.toarray(), b)[0], atol=1e-2)


def test_eigsh(scipy_place, linalg):
    values, _ = linalg.eigsh(scipy_place.matrix(definite()), k=3)
    np.testing.assert_allclose(np.sort(scipy_place.host(values)), np.linalg.eigvalsh(definite().toarray())[-3:])


def test_svds(scipy_place, linalg):
    given = rectangle("complex128", (70, 50))
    u, s, vh = map(scipy_place.host, linalg.svds(scipy_place.matrix(given), k=3))
    np.testing.assert_allclose(np.sort(s)[::-1], np.linalg.svd(given.toarray(), compute_uv=False)[:3])
    np.testing.assert_allclose(given @ vh.conj().T, u * s, atol=1e-8)


needs_issparse = pytest.mark.skipif(
    np.lib.NumpyVersion(scipy.__version__) < "1.16.0", reason="this SciPy knows no sparse matrices but its own"
)


@needs_issparse
@pytest.mark.filterwarnings("error")
def test_expm_multiply(place):
    given, x = -20 * definite(), numbers(60)
    a, expected = place.matrix(given / 10), scipy.linalg.expm(given.toarray() / 10) @ x
    np.testing.assert_allclose(scipy.sparse.linalg.expm_multiply(a, x), expected, atol=1e-12)


@needs_issparse
def test_scipy_converts_a_matrix_where_it_needs_the_arrays():
    a, b = weft.Matrix(definite()), numbers(60)
    np.testing.assert_allclose(a @ scipy.sparse.linalg.splu(scipy.sparse.csc_array(a)).solve(b), b, atol=1e-12)
    assert abs(definite() @ a - a @ a).sum() < 1e-11
    assert scipy.sparse.vstack([a, a]).nnz == 2 * a.nnz


@pytest.mark.filterwarnings("ignore:The problem size")
@pytest.mark.parametrize("side", [20, pytest.param(3, marks=needs_issparse)])  # it makes a small matrix dense
def test_lobpcg(scipy_place, linalg, side):
    a, x = scipy_place.matrix(grid(side)), scipy_place.array(np.random.default_rng(0).random((side**2, 2)))
    values, _ = linalg.lobpcg(a, x, M=weft.Preconditioner(a), largest=False, tol=1e-6, maxiter=60)
    np.testing.assert_allclose(np.sort(scipy_place.host(values)), np.linalg.eigvalsh(grid(side).toarray())[:2])
