"""A solver that keeps its set-up, and the arguments that SciPy's solvers take."""

import gc
import weakref

import numpy as np
import pytest
import weft
from samples import definite, grid, numbers, residual
from scipy import sparse
from scipy.sparse import linalg


@pytest.mark.parametrize("name", ["jacobi", "block-jacobi", "chebyshev", "amg", "ilu", "ic"])
def test_each_preconditioner_follows_new_values(place, name):
    given, b = definite(), numbers(60)
    solver = weft.Solver(place.matrix(given), M=name)
    assert solver.facts.preconditioner == name and name in repr(solver)
    scales = sparse.diags_array(np.geomspace(1, 30, 60))
    new = (scales @ given @ scales).sorted_indices()
    solver.update(place.array(new.data))
    x, info = solver.solve(place.array(b), return_info=True)
    assert residual(new, place.host(x), b) <= 1e-8 and info.iterations < 25


def test_a_solver_notices_that_its_matrix_was_updated(place):
    a, b = place.matrix(sparse.eye_array(9, format="csr")), np.arange(1.0, 10)
    solver = weft.Solver(a.T, "cg", "jacobi")
    a.update(b)
    x, info = solver.solve(place.array(b), return_info=True)
    assert info.iterations == 1 and np.allclose(place.host(x), 1)


def test_auto_says_what_it_chose(place):
    symmetric, b = definite(), numbers(60)
    for given, methods in (symmetric, ["cg"]), (sparse.triu(symmetric, format="csr"), ["bicgstab", "gmres"]):
        solver = weft.Solver(place.matrix(given))
        assert residual(given, place.host(solver.solve(place.array(b))), b) <= 1e-8
        assert solver.facts.method in methods and "symmetric" in solver.facts.reason
        assert solver.facts.workspace_bytes >= 60 * 8


def test_multigrid_takes_near_null_vectors_and_shows_its_levels(place):
    """Scaled so, the matrix nearly annihilates 1 / scales, and not the constant."""
    scales = np.random.default_rng(0).choice([-1.0, 1], 900)
    given, b = (grid(30) * scales * scales[:, None]).tocsr(), numbers(900)
    near_null = place.array(np.column_stack([scales, scales * np.arange(900)]))
    solver = weft.Solver(place.matrix(given), M="amg", near_null=near_null)
    x, info = solver.solve(place.array(b), return_info=True)
    assert residual(given, place.host(x), b) <= 1e-8 and info.iterations <= 20
    levels = solver.facts.levels
    assert levels[0] == (900, given.nnz) and levels[-1][0] < 450 and solver.facts.preconditioner_bytes > 0
    with pytest.raises(ValueError, match="needs 900 rows"):
        weft.Solver(given, near_null=np.ones((2, 900)))


@pytest.mark.parametrize("columns", [0, 1, 3])
def test_several_right_hand_sides(place, columns):
    given, b = definite(), numbers((60, columns))
    solver = weft.Solver(place.matrix(given))
    x, info = solver.solve(place.array(b), return_info=True)
    assert info.outcome == "converged" and info.relative_residual <= 1e-8
    np.testing.assert_allclose(given @ place.host(x), b, atol=1e-6, strict=True)
    assert solver.solve(place.array(b), x, rtol=1e-7, return_info=True)[1].iterations == 0


def test_a_column_that_falls_short_loses_no_other():
    given, b = definite(), numbers((60, 3))
    b[0, 1] = np.nan
    with pytest.raises(weft.NotConvergedError, match="column 1: .*NaN") as caught:
        weft.solve(given, b)
    assert caught.value.info.outcome != "converged"
    assert residual(given, caught.value.x[:, ::2], b[:, ::2]) <= 1e-8


def test_one_solver_serves_wider_right_hand_sides():
    given = definite("float32")
    solver = weft.Solver(given)
    for dtype, tolerance in ("float32", 1e-4), ("complex128", 1e-8), ("float64", 1e-8):
        x = solver.solve(numbers(60, dtype))
        assert x.dtype == dtype and residual(given, x, numbers(60, dtype)) <= tolerance


@pytest.mark.filterwarnings("ignore:the matrix subclass")
def test_scipys_matrices_and_operators(capsys):
    given, b = definite(), numbers(60)
    inverse = np.linalg.inv(given.toarray())
    for a in given, given.toarray(), np.asmatrix(given.toarray()), linalg.aslinearoperator(given):
        for m in inverse, np.asmatrix(inverse), sparse.coo_array(inverse), linalg.aslinearoperator(inverse):
            x, info = weft.solve(a, b.tolist(), np.ones((60, 1)), M=m, restart=2000, return_info=True)
            assert info.iterations == 1 and residual(given, x, b) <= 1e-8
        x = weft.solve(a, b, method="minres", shift=5, show=True, check=True)
        assert "minres with" in capsys.readouterr().out
        assert residual(given - 5 * sparse.eye_array(60), x, b) <= 1e-8


def test_scipys_callbacks(place):
    given, b, iterates, residuals = definite(), numbers(60), [], []
    a = place.matrix(given)
    x = weft.solve(
        a, place.array(b), method="cg", M=None, callback=lambda x: iterates.append(place.host(x).copy()) or 1
    )
    theirs = []
    linalg.cg(given, b, rtol=1e-8, callback=lambda x: theirs.append(x.copy()))
    np.testing.assert_allclose(iterates[:5], theirs[:5], atol=1e-12)
    np.testing.assert_allclose(iterates[-1], place.host(x), atol=1e-7)
    weft.solve(a, place.array(b), method="gmres", M=None, callback=residuals.append)
    assert residuals == sorted(residuals, reverse=True) and residuals[-1] <= 1e-8 < residuals[0]


def test_a_callback_cannot_disturb_its_solve():
    a, b, m = weft.Matrix(definite()), numbers(60), weft.ILU(sparse.eye_array(60))
    solver = weft.Solver(a, M=m)
    for words, call in ("same solver", lambda: solver.solve(b)), ("cannot update", lambda: m.update(definite())):
        with pytest.raises(RuntimeError, match=words):
            solver.solve(b, callback=lambda *_, call=call: call())
    assert residual(definite(), solver.solve(b), b) <= 1e-8


def test_a_solver_keeps_what_it_needs_and_no_more():
    source = definite()
    solver, gone = weft.Solver(source, M=weft.Matrix(sparse.eye_array(60))), weakref.ref(source)
    del source
    gc.collect()
    assert gone() is None and residual(definite(), solver.solve(numbers(60)), numbers(60)) <= 1e-8
    with pytest.raises(TypeError, match="only a sparse matrix"):
        weft.Solver(np.eye(2)).update(np.ones(2))


@pytest.mark.parametrize("form", ["csr", "csc"])
def test_new_values_after_a_long_solve(place, form):
    """On a GPU its iterations have become a graph by then."""
    given = sparse.diags_array([-1.0, 2, -1], offsets=[-1, 0, 1], shape=(70, 70), format="csr")
    solver, b = weft.Solver(place.matrix(given), "cg", "jacobi"), numbers(70)
    for factor in 1, 2:
        x, info = solver.solve(place.array(b), return_info=True)
        assert info.iterations > 60 and residual(factor * given, place.host(x), b) <= 1e-8
        solver.update(place.sparse(2 * given.asformat(form)))
