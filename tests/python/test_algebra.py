"""Sparse products, and a Matrix in the place of the matrix that it came from."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import weft
from samples import DTYPES, assert_holds, assert_same, numbers, rectangle, shuffled
from scipy import sparse

FIRST, SECOND = (9, 7), (7, 8)


def other(dtype="float64", shape=SECOND):
    return sparse.csr_array(numbers(shape, dtype, 5) * (numbers(shape, "int8", 6) > 1))


@pytest.mark.parametrize("forms", [("csr", "csr"), ("csc", "coo"), ("coo", "csc")])
def test_a_product_is_sorted_csr_of_the_first_ones_kind(place, forms):
    a, b = rectangle("float32", FIRST), other("complex128")
    c = weft.spgemm(place.sparse(shuffled(a, forms[0], halves=True)), place.sparse(b.asformat(forms[1])))
    assert type(c) is type(place.sparse(a))
    c = place.scipy(c)
    assert c.has_canonical_format
    assert_same(c.toarray(), (a @ b).toarray())


def test_products_of_mixed_kinds(place):
    a, b = rectangle(shape=FIRST), other()
    for second in place.matrix(b), place.sparse(b), b:
        c = weft.spgemm(place.matrix(a), second)
        assert c.device == place.device
        assert_holds(c, a @ b)
        assert_same(weft.spgemm(a, second).toarray(), (a @ b).toarray())
        assert_holds(place.matrix(a) @ second, a @ b)
    assert_holds(weft.Matrix(a, "cpu") @ place.matrix(b), a @ b)
    assert_same(place.scipy(weft.spgemm(place.sparse(a), weft.Matrix(b))).toarray(), (a @ b).toarray())
    assert_holds(place.matrix(b).__rmatmul__(place.sparse(a)), a @ b)


def test_a_square_an_spmatrix_and_an_empty_product():
    a = sparse.csr_matrix(rectangle("int32", (7, 7)))
    c = weft.spgemm(a, a)
    assert type(c) is sparse.csr_matrix
    assert_same(c.toarray(), (a @ a).toarray().astype(float))
    assert weft.spgemm(sparse.csr_array((3, 0)), sparse.csr_array((0, 2))).toarray().tolist() == [[0, 0]] * 3
    with pytest.raises(ValueError, match=r"shape \(9, 7\) by one of shape \(9, 7\)"):
        weft.spgemm(*[rectangle(shape=FIRST)] * 2)


def test_a_products_pattern_is_reused(place):
    a, b = rectangle(shape=FIRST), other()
    arrays, matrix = weft.spgemm(place.sparse(a), place.sparse(b)), weft.spgemm(place.matrix(a), b, updatable=True)
    a.data[:] = numbers(a.nnz, seed=7)
    assert weft.spgemm(place.sparse(a), place.matrix(b), out=arrays) is arrays
    assert_same(place.scipy(arrays).toarray(), (a @ b).toarray())
    assert_holds(weft.spgemm(place.sparse(a), b, out=matrix), a @ b)
    for out in arrays, matrix:
        with pytest.raises(ValueError):
            weft.spgemm(place.sparse(sparse.csr_array(np.ones(FIRST))), sparse.csr_array(np.ones(SECOND)), out=out)
    assert_holds(matrix, a @ b)


def test_only_an_earlier_result_is_reused():
    a = rectangle(shape=(7, 7))
    c = weft.spgemm(a, a)
    for out in shuffled(c, "csr"), c.tocsc(), c.tolil(), c.astype(int), weft.Matrix(c), (weft.Matrix(a) @ a).T:
        with pytest.raises(ValueError, match="an earlier result"):
            weft.spgemm(a, a, out=out)
    with pytest.raises(ValueError, match="out has shape"):
        weft.spgemm(a, a, out=other())


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_expressions_give_what_scipy_gives(place, dtype):
    given, second = rectangle(dtype, FIRST), other("float32", FIRST)
    expressions = [
        lambda a, b: -a + b,
        lambda a, b: 2 * a - b.astype(float) / 4,
        lambda a, b: a.T * 1j,
        lambda a, b: np.float64(3) * a,
        lambda a, b: a.conj().T @ b,
        lambda a, b: sum([a, a]) - second,
        lambda a, b: abs(a.real) + a.imag,
        lambda a, b: a.astype("complex64"),
    ]
    a, b = place.matrix(shuffled(given, "csr", halves=True), dtype=dtype), place.matrix(second)
    for expression in expressions:
        result = expression(a, b)
        assert result.device == place.device
        assert_holds(result, expression(given, second))
    np.testing.assert_allclose(abs(a).toarray(), abs(given).toarray(), strict=True)
    assert_same((second - a).toarray(), (second - given).toarray())


def test_scaling_rows_and_columns(place):
    given, rows, columns = rectangle("float32", FIRST), numbers(9), numbers(7, "float32", 4)
    a = place.matrix(given)
    assert_same(a.scale(place.array(rows), place.array(columns)).toarray(), rows[:, None] * given.toarray() * columns)
    assert_same(a.T.scale(rows=columns).toarray(), (given.toarray() * columns).T)


def test_diagonals_and_sums_are_arrays_of_the_sources_library(place):
    given = other("complex128")
    a = place.matrix(shuffled(given, "coo", halves=True))
    for view, dense in (a, given.toarray()), (a.H, given.toarray().conj().T):
        for k in -9, -2, 0, 3:
            assert_same(place.host(view.diagonal(k)), dense.diagonal(k))
        for axis in 0, -1:
            assert_same(place.host(view.sum(axis)), dense.sum(axis))
            np.testing.assert_allclose(place.host(view.mean(axis)), dense.mean(axis))
        assert (view.sum(), view.trace(), view.trace(1)) == (dense.sum(), dense.trace(), dense.trace(1))


def test_numpys_functions():
    given = rectangle("complex64")
    a, dense, x = weft.Matrix(given), given.toarray(), np.ones(given.shape[0], "complex64")
    for function in (np.conj, np.negative, np.abs, lambda m: np.float32(2) * m, lambda m: np.multiply(m, 3)):
        np.testing.assert_allclose(function(a).toarray(), function(dense), rtol=1e-6)
    np.testing.assert_allclose(np.matmul(x, a), np.matmul(a.T, x))
    for call in (lambda: np.exp(a), lambda: x + a, lambda: np.matmul(x, a, out=np.ones(23, "complex64"))):
        with pytest.raises(TypeError):
            call()


def test_what_has_no_meaning_is_refused():
    a = weft.Matrix(rectangle("complex64"))
    for words, error, call in [
        ("use @", TypeError, lambda: a * np.ones(23)),
        ("use @", TypeError, lambda: a * a),
        ("unsupported operand", TypeError, lambda: a + 1),
        ("cannot cast", TypeError, lambda: a.astype(float)),
        ("Weft computes in", TypeError, lambda: a.astype(int)),
        ("tocsr", TypeError, lambda: np.asarray(a)),
        ("cannot add", ValueError, lambda: a + a.T),
        ("cannot multiply", ValueError, lambda: a @ a),
        ("axis is", ValueError, lambda: a.sum(2)),
        ("rows has shape", ValueError, lambda: a.scale(np.ones(23))),
    ]:
        with pytest.raises(error, match=words):
            call()


@pytest.mark.parametrize("dtype", DTYPES[::3])
def test_exports_to_pytorch(torch_place, dtype):
    given = rectangle(dtype)
    tensor = torch_place.matrix(shuffled(given, "coo", halves=True), dtype=dtype).H.to_torch()
    assert str(tensor.device) == torch_place.device and torch_place.scipy(tensor).has_canonical_format
    assert_same(torch_place.scipy(tensor).toarray(), given.toarray().conj().T)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_exports_to_cupy(cupy_place, device):
    given = rectangle("complex128")
    exported = weft.Matrix(shuffled(given, "coo", halves=True), device).H.to_cupy()
    assert exported.format == "csr" and cupy_place.scipy(exported).has_canonical_format
    assert_same((exported @ cupy_place.array(numbers(37))).get(), given.conj().T @ numbers(37))


def test_threads_multiply_two_matrices_both_ways():
    given = rectangle(shape=(30, 30))
    pair = weft.Matrix(given), weft.Matrix(2 * given)
    with ThreadPoolExecutor(2) as pool:
        for product in pool.map(lambda i: pair[i % 2] @ pair[1 - i % 2], range(100)):
            assert_holds(product, 2 * given @ given)


def test_an_operand_may_take_its_own_product(place):
    dense = numbers((6, 6))
    a = place.sparse(sparse.csr_array(dense + 9))
    weft.spgemm(a, a, out=a)
    assert_same(place.scipy(a).toarray(), (dense + 9) @ (dense + 9))
