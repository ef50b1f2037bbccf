"""Triangular solves, factorisations and preconditioners by themselves."""

import numpy as np
import pytest
import weft
from samples import DTYPES, definite, grid, numbers, rectangle, residual, shuffled
from scipy import sparse
from scipy.sparse import linalg


def full(dtype="float64", size=20):
    """Neither of its triangles is near singular, with the diagonal or without."""
    return (rectangle(dtype, (size, size)) / 16 + 2 * sparse.eye_array(size, dtype=dtype)).tocsr().astype(dtype)


def assert_solves(place, solver, dense, columns=(), dtype=None):
    b = numbers((len(dense), *columns), dtype or dense.dtype)
    x = place.host(solver.solve(place.array(b)))
    assert x.dtype == np.result_type(b, dense) and x.shape == b.shape
    np.testing.assert_allclose(dense @ x, b, atol=200 * np.finfo(dense.dtype).eps)


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_triangle_solves_for_vectors_and_blocks(place, dtype):
    given = full(dtype)
    t = weft.Triangular(place.sparse(given), device=place.device)
    assert (t.shape, t.dtype, t.device) == (given.shape, dtype, place.device)
    for columns in (), (0,), (1,), (3,):
        assert_solves(place, t, np.tril(given.toarray()), columns)
    b = numbers((3, 20), dtype)
    np.testing.assert_allclose(np.tril(given.toarray()) @ place.host(t.solve(place.array(b).T)), b.T, atol=1e-4)
    assert_solves(place, t, np.tril(given.toarray()), dtype=np.result_type(dtype, 1j))


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "weft"])
@pytest.mark.parametrize("lower, unit, trans", [(True, False, "C"), (False, True, "N"), (False, False, "T")])
def test_each_triangle_of_each_form_and_its_new_values(place, form, lower, unit, trans):
    def source(a):
        return place.matrix(a.T.tocsr()).T if form == "weft" else place.sparse(shuffled(a, form, halves=True))

    def triangle(a):
        dense = (np.tril if lower else np.triu)(a.toarray())
        np.fill_diagonal(dense, 1 if unit else a.diagonal())
        return {"N": dense, "T": dense.T, "C": dense.conj().T}[trans]

    given = full("complex128")
    t = weft.Triangular(source(given), lower, unit, trans=trans, device=place.device)
    assert_solves(place, t, triangle(given))
    given.data *= np.linspace(0.5, 1, given.nnz)
    t.update(source(given))
    assert_solves(place, t, triangle(given))


def test_bad_triangles():
    given = full()
    t = weft.Triangular(given)
    given[3, 3] = 0
    for words, call in [
        (r"row 3\b", lambda: weft.Triangular(given)),
        (r"row 3\b", lambda: t.update(given)),
        ("pattern", lambda: t.update(sparse.csr_array(np.ones((20, 20))))),
        ("new matrix has shape", lambda: t.update(full(size=9))),
        ("square", lambda: weft.Triangular(rectangle())),
        ("one of N, T, C", lambda: weft.Triangular(given, trans="H")),
        ("needs 20 rows", lambda: t.solve(np.ones(3))),
    ]:
        with pytest.raises(ValueError, match=words):
            call()
    assert np.allclose(np.tril(full().toarray()) @ t.solve(np.ones(20)), 1)


@pytest.mark.parametrize("kind", [weft.ILU, weft.IC])
@pytest.mark.parametrize("ordering", ["given", "colored"])
def test_the_factors_match_the_matrix_on_its_pattern(place, kind, ordering):
    given = grid(5)
    m = kind(place.sparse(given), ordering=ordering, device=place.device)
    for factor in 1, 3:
        lower, upper, positions = m.factors()
        assert (m.shift, m.nnz) == (0, given.nnz + 25)
        p = place.host(positions)
        product = (place.scipy(lower) @ place.scipy(upper)).toarray()[p][:, p]
        np.testing.assert_allclose(product[given.nonzero()], factor * given.data)
        assert_solves(place, m, product, (2,))
        m.update(place.sparse(3 * given))


def test_fill_and_shifts(place):
    a = place.matrix(grid(5))
    assert_solves(place, weft.ILU(a, 16), grid(5).toarray())
    assert type(weft.IC(a).factors()[0]) is weft.Matrix
    assert weft.IC(place.matrix(grid(5) - 2 * sparse.eye_array(25).tocsr())).shift > 0
    with pytest.raises(ValueError, match="past the limit"):
        weft.ILU(a, 3, max_fill=1.5)


def test_scipys_factors_precondition_on_the_device(place):
    given, b = sparse.csc_array(full()[::-1]), numbers(20)
    a, lu = place.matrix(given), linalg.splu(given)
    assert (lu.perm_r != lu.perm_c).any()
    assert_solves(place, weft.Factors(lu, place.device), given.toarray())
    for m in lu, lu.solve, weft.Factors(lu, place.device), linalg.spilu(given, drop_tol=0):
        x, info = weft.solve(a, place.array(b), M=m, return_info=True)
        assert info.iterations == 1 and residual(given, place.host(x), b) <= 1e-8
    with pytest.raises(TypeError, match="spilu"):
        weft.Factors(given)


def test_cupys_factors(cupy_place):
    from cupyx.scipy.sparse.linalg import splu

    given = sparse.csc_array(full()[::-1])
    assert_solves(cupy_place, weft.Factors(splu(cupy_place.sparse(given))), given.toarray())


def test_factors_of_another_precision_or_another_matrix_serve(place):
    given, b = definite(), numbers(60)
    for dtype in "float32", "float64":
        m = weft.ILU(place.matrix(sparse.diags_array(given.diagonal()).tocsr()), dtype=dtype)
        solver, before = weft.Solver(place.matrix(given), "gmres", m), place.host(m.solve(place.array(b)))
        solver.update(2 * given)
        assert residual(2 * given, place.host(solver.solve(place.array(b))), b) <= 1e-8
        assert (place.host(m.solve(place.array(b))) == before).all()


def test_a_preconditioner_by_itself(place):
    given, b = definite(), numbers((60, 2))
    m = weft.Preconditioner(place.matrix(given), "jacobi")
    np.testing.assert_allclose(place.host(m.solve(place.array(b))), b / given.diagonal()[:, None])
    m.update(place.sparse(2 * given))
    np.testing.assert_allclose(place.host(m.solve(place.array(b[:, 0]))), b[:, 0] / given.diagonal() / 2)
    with pytest.raises(ValueError, match="M is one of jacobi"):
        weft.Preconditioner(given, "auto")


@pytest.mark.parametrize("kind", [weft.IC, weft.Preconditioner])
def test_each_preconditions_scipys_solvers(kind):
    given, counts = grid(40), []
    for m in None, kind(given):
        iterates = []
        assert linalg.cg(given, numbers(1600), M=m, callback=iterates.append)[1] == 0
        counts.append(len(iterates))
    assert counts[1] < counts[0] / 2
