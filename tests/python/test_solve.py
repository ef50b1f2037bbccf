import signal
import threading
from types import SimpleNamespace

import numpy as np
import pytest
import weft
from samples import DTYPES, definite, numbers, rectangle, residual
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("method", ["cg", "bicgstab", "gmres"])
def test_methods(place, method, dtype):
    given, b = definite(dtype), numbers(60, dtype)
    x, info = weft.solve(place.matrix(given), place.array(b), method=method, rtol=1e-4, return_info=True)
    assert place.host(x).dtype == dtype and info.outcome == "converged"
    assert info.relative_residual <= 1e-4
    assert residual(given, place.host(x), b) == pytest.approx(info.relative_residual, abs=1e-6)


def test_views_and_promotion(place):
    given, b = sparse.triu(definite("complex64"), format="csr"), numbers(120)
    x = place.host(weft.solve(place.matrix(given).H, place.array(b)[::2], method="gmres"))
    assert x.dtype == np.complex128 and residual(given.conj().T, x, b[::2]) <= 1e-8


def test_preconditioners(place):
    given, b = definite(), place.array(numbers(60))
    a, inverse = place.matrix(given), place.matrix(sparse.csr_array(np.linalg.inv(given.toarray())))
    choices = [None, "jacobi", inverse, lambda r: inverse @ (a @ (inverse @ r))]
    none, jacobi, *exact = (weft.solve(a, b, M=m, return_info=True)[1].iterations for m in choices)
    assert none > jacobi > 1 and exact == [1, 1]


def test_an_operator_in_place_of_the_matrix(place):
    given, b = definite(), numbers(60)
    matrix = place.matrix(given)
    a = SimpleNamespace(shape=given.shape, dtype=given.dtype, matvec=lambda x: matrix @ x)
    for m in None, lambda r: r / place.array(given.diagonal()):
        assert residual(given, place.host(weft.solve(a, place.array(b), M=m)), b) <= 1e-8
    with pytest.raises(ValueError, match="Jacobi"):
        weft.solve(a, place.array(b), M="jacobi")


def test_a_linear_operator_of_scipy():
    given, b = definite("complex128"), numbers(60)
    assert residual(given, weft.solve(aslinearoperator(given), b, method="gmres"), b) <= 1e-8


def test_ctrl_c_ends_a_long_solve():
    a = sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(400_000, 400_000))
    matrix = weft.Matrix(a)
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        weft.solve(matrix, np.ones(400_000), method="cg", M=None, rtol=1e-15)


def test_a_guess_is_used_and_left_alone(place):
    given, exact = definite(), numbers(60)
    guess = place.array(exact)
    x, info = weft.solve(place.sparse(given), place.array(given @ exact), x0=guess, return_info=True)
    assert info.iterations == 0 and x is not guess


def test_falling_short(place):
    given, b, seen = definite(), numbers(60), []
    a = place.matrix(given)
    with pytest.raises(weft.NotConvergedError, match="iteration") as caught:
        weft.solve(a, place.array(b), maxiter=3)
    assert residual(given, place.host(caught.value.x), b) == pytest.approx(caught.value.info.relative_residual)
    with pytest.raises(weft.NotConvergedError) as caught:
        weft.solve(a, place.array(b), callback=lambda count, _: seen.append(count) or count == 2)
    assert seen == [1, 2] and caught.value.info[:2] == ("stopped", 2)


@pytest.mark.parametrize("hook", ["M", "callback"])
def test_a_callbacks_exception_comes_through(place, hook):
    a, b = place.matrix(definite()), place.array(numbers(60))
    with pytest.raises(ZeroDivisionError):
        weft.solve(a, b, **{hook: lambda *_: 1 / 0})
    with pytest.raises(RuntimeError, match="cannot update"):
        weft.solve(a, b, **{hook: lambda *_: a.update(np.ones(a.nnz))})
    assert residual(definite(), place.host(weft.solve(a, b)), numbers(60)) <= 1e-8


@pytest.mark.parametrize(
    "options, words",
    [
        ({"method": "lu"}, "one of cg"),
        ({"M": "lu"}, "jacobi"),
        ({"M": lambda r: r[1:]}, "result has shape"),
        ({"x0": np.ones(3)}, "x0 has shape"),
        ({"maxiter": 0}, "at least 1"),
        ({"rtol": -1}, "rtol"),
    ],
)
def test_bad_options(options, words):
    with pytest.raises(ValueError, match=words):
        weft.solve(definite(), numbers(60), **options)


def test_a_rectangle_is_refused():
    with pytest.raises(ValueError, match="square"):
        weft.solve(rectangle(), numbers(37))
