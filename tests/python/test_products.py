import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
import weft
from samples import DTYPES, assert_holds, assert_same, definite, numbers, rectangle
from scipy import sparse


@pytest.mark.parametrize("dtype", DTYPES)
def test_views_times_vectors_and_blocks(place, dtype):
    given = rectangle(dtype)
    a, dense = place.matrix(given), given.toarray()
    views = [(a, dense), (a.T, dense.T), (a.H, dense.conj().T), (a.conj(), dense.conj()), (a.H.T.conj(), dense)]
    for view, expected in views:
        assert (view.shape, view.dtype, view.nnz, view.device) == (expected.shape, dtype, given.nnz, place.device)
        assert_same(view.tocsr().toarray(), expected)
        for columns in [(), (0,), (1,), (5,)]:
            x = numbers((view.shape[1], *columns), dtype)
            assert_same(place.host(view @ place.array(x)), expected @ x)
            assert_same(place.host(place.array(x.T.copy()) @ view.T), x.T @ expected.T)


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_each_format_stays_on_its_device(place, form):
    given, x = rectangle().asformat(form), numbers(23)
    source = place.sparse(given)
    a = weft.Matrix(source)
    assert a.device == ("cpu" if source is given else place.device)
    assert_same(place.host(a @ place.array(x)), given @ x)
    assert_same(weft.Matrix(source, "cpu") @ x, given @ x)


@pytest.mark.parametrize("form", ["bsr", "dia", "dok", "lil"])
def test_scipys_other_formats(form):
    assert_same(weft.Matrix(sparse.csr_matrix(rectangle()).asformat(form)) @ numbers(23), rectangle() @ numbers(23))


def test_duplicates_add(place):
    given = sparse.coo_array(([1.0, 2, 3], ([0, 0, 0], [1, 0, 1])), (2, 2))
    assert_same(place.host(place.matrix(given) @ place.array([1.0, 10])), [42.0, 0])


@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (3, 3)])
def test_empty_matrices(place, shape):
    a = place.matrix(sparse.csr_array(shape))
    for columns in [(), (2,)]:
        assert_same(place.host(a @ place.array(np.ones((shape[1], *columns)))), np.zeros((shape[0], *columns)))


@pytest.mark.parametrize("dtype", DTYPES)
def test_numpys_promotion(place, dtype):
    given = rectangle(dtype)
    a = place.matrix(given)
    for other in ["bool", "int64", "float16", *DTYPES]:
        x = numbers(23, other)
        assert_same(place.host(a @ place.array(x)), given.toarray() @ x)


def test_stored_types():
    assert weft.Matrix(rectangle("int32")).dtype == weft.Matrix(rectangle("bool")).dtype == np.float64
    assert weft.Matrix(rectangle(), dtype="complex64").dtype == np.complex64
    tiny = np.array([1, 2.0**-40])
    assert_same(weft.Matrix(sparse.csr_array(np.ones((1, 2), "float32"))) @ tiny, [tiny.sum()])


def test_strided_inputs(place):
    given, x = rectangle(), numbers((46, 46))
    a, there = place.matrix(given), place.array(x)
    for part in [np.s_[::2, 3], np.s_[3, :23], np.s_[:23, :4], np.s_[1::2, ::9], np.s_[:23, 5:6], np.s_[23:]]:
        assert_same(place.host(a @ there[part]), given @ x[part])
        assert_same(place.host(a @ there.T[part]), given @ x.T[part])


def test_numpys_odd_arrays():
    given, x = rectangle(), numbers(23)
    unaligned = np.frombuffer(b"." + x.tobytes(), offset=1)
    read_only = np.frombuffer(x.tobytes())
    for odd in [x[::-1], np.broadcast_to(2.0, 23), x.astype(">f8"), unaligned, read_only, x.tolist()]:
        assert_same(weft.Matrix(given) @ odd, given @ np.array(odd, "float64"))


@pytest.mark.parametrize("shape", [(3, 23, 5), (2, 3, 23, 1), (1, 23, 2), (0, 23, 2), (2, 23, 0)])
def test_batches_of_blocks(place, shape):
    dense, x = rectangle().toarray(), numbers(shape)
    a, expected = place.matrix(rectangle()), dense @ x
    assert_same(place.host(a @ place.array(x)), expected)
    assert_same(place.host(place.array(x.swapaxes(-1, -2).copy()) @ a.T), expected.swapaxes(-1, -2))
    assert_same(place.host(a.dot(place.array(x), out=place.array(np.zeros(expected.shape)))), expected)


def test_out(place):
    given, x = rectangle(shape=(23, 23)), numbers((23, 4))
    a, there = place.matrix(given), place.array(x)
    wide = place.array(np.full((23, 8), np.nan))
    others = [place.array(np.full((23, 4), np.nan, dtype)) for dtype in ("float64", "float32")]
    for out in [*others, place.array(np.zeros((4, 23))).T, wide[:, ::2], there]:
        assert a.dot(there, out=out) is out
        np.testing.assert_array_equal(place.host(out), given @ x)
    assert np.isnan(place.host(wide)[:, 1::2]).all()


@pytest.mark.parametrize("updatable", [False, True])
@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_updates_reach_the_views(place, form, updatable):
    given, x = rectangle("complex128").asformat(form), numbers(37, "complex128")
    a = place.matrix(given, updatable=updatable)
    adjoint = a.H
    for seed, view in enumerate([a, a.T, adjoint]):
        assert_same(place.host(adjoint @ place.array(x)), given.conj().T @ x)
        values = numbers(given.nnz, "complex64", seed)
        view.update(place.array(values))
        given.data[:] = values.conj() if view is adjoint else values
        assert_same(a.tocsr().toarray(), given.toarray())
    assert_same(place.host(adjoint @ place.array(x)), given.conj().T @ x)


def test_threads_share_a_matrix(place):
    given = rectangle()
    a = place.matrix(given)

    def multiply(seed):
        x = numbers(37, seed=seed)
        assert_same(place.host(a.T @ place.array(x)), given.T @ x)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(multiply, range(40)))


def test_a_call_that_waits_releases_the_gil():
    """The solve holds the matrix until the other thread, which waits for it, has given up the GIL."""
    a, started, results = weft.Matrix(sparse.eye_array(3, format="csr")), threading.Event(), []
    other = threading.Thread(target=lambda: (started.set(), results.append(a @ np.ones(3))))

    def precondition(r):
        if other.ident is None:
            other.start()
            started.wait()
        return r

    weft.solve(a, np.ones(3), M=precondition)
    other.join()
    assert_same(results[0], np.ones(3))


@pytest.mark.parametrize("dtype", DTYPES[::3])
def test_alpha_and_beta(place, dtype):
    given = rectangle(dtype, (23, 23))
    a = place.matrix(given)
    for shape in (23,), (23, 3), (2, 23, 3):
        x, y = numbers(shape, dtype), numbers(shape, dtype, 4)
        product, there = given.toarray() @ x, place.array(x)
        assert_same(place.host(a.dot(there, alpha=2j)), 2j * product)
        assert_same(place.host(a.dot(there, place.array(y), alpha=-2, beta=0.5)), y / 2 - 2 * product)
        assert_same(place.host(a.dot(there, place.array(y * np.nan), alpha=np.float64(3))), 3 * product)
        assert_same(place.host(a.dot(there, there, beta=1)), product + x)
    with pytest.raises(ValueError, match="beta multiplies out"):
        a.dot(there, beta=1)
    with pytest.raises(TypeError, match="must be numbers"):
        a.dot(there, alpha=there)


@pytest.mark.parametrize("form", ["csr", "coo"])
@pytest.mark.parametrize("symmetry", ["symmetric", "skew-symmetric", "hermitian"])
def test_one_triangle_stands_for_both(place, symmetry, form):
    lower = sparse.tril(rectangle("complex128", (23, 23)), -1, form)
    whole = lower + {"symmetric": lower.T, "skew-symmetric": -lower.T, "hermitian": lower.conj().T}[symmetry]
    a = place.matrix(lower, symmetry=symmetry)
    assert_holds(a, whole)
    for factor, new in (2, place.array(2 * lower.data)), (3, place.sparse(3 * lower.tocsc())):
        a.update(new)
        assert_holds(a, factor * whole)
    with pytest.raises(ValueError, match="one of general"):
        weft.Matrix(lower, symmetry="lower")


def test_other_packages_matrices():
    """As pydata's COO, the first has a format and other arrays than SciPy's."""
    given = rectangle()
    assert_holds(weft.Matrix(SimpleNamespace(shape=given.shape, format="coo", tocsr=lambda: given)), given)
    assert_holds(weft.Matrix(SimpleNamespace(to_scipy_sparse=given.todok)), given)
    with pytest.raises(TypeError, match=r"SimpleNamespace.tocsr\(\) gives ndarray"):
        weft.Matrix(SimpleNamespace(shape=given.shape, tocsr=given.toarray))


def test_jax_arrays_come_back_as_such():
    jax = pytest.importorskip("jax")
    given, x = definite("float32"), numbers(60, "float32")
    a, there = weft.Matrix(given, "auto"), jax.numpy.asarray(x)
    for result, expected in [
        (a @ there, given @ x),
        (there[None] @ a, x[None] @ given),
        (weft.solve(a, a @ there, there, M=jax.numpy.asarray), x),
        (weft.Triangular(a, unit_diagonal=True).solve(there), np.cumsum(x)),
    ]:
        assert isinstance(result, jax.Array) and result.devices() == there.devices()
        np.testing.assert_allclose(result, expected, atol=1e-4)
